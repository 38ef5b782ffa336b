//! A few numbers that describe a picture, and a small copy of it, in a time that does not grow with its size.

use crate::makeup::Aspect;

/// The side of the small copy of a colour picture, and of a grey one. Either has about 250 values.
pub const THUMBNAIL: usize = 9;
pub const GREY_THUMBNAIL: usize = 16;

/// The descriptors are means over at most so many places across and down, each with its eight neighbours.
const PLACES: usize = 32;

/// The side of the maps of brightness and of edges.
const MAP: usize = 4;

/// Noise is the harmonic mean of the finest detail plus this, so that the flattest places decide it. It is about
/// the noise of rounding to whole numbers.
const FLAT: f32 = 0.25;

const NAMED: [Aspect; 15] = [
    Aspect::new("size", "width", ["smaller", "larger"]),
    Aspect::new("size", "height", ["smaller", "larger"]),
    Aspect::new("light", "brightness", ["darker", "brighter"]),
    Aspect::new("detail", "sharpness", ["blurrier", ""]),
    Aspect::new("detail", "noise", ["", "noisier"]),
    Aspect::new("detail", "colour noise", ["", "noisier"]),
    Aspect::new("light", "contrast", ["less contrast", "more contrast"]),
    Aspect::new("colour", "saturation", ["greyer", "more colourful"]),
    Aspect::new("colour", "red less blue", ["bluer", "redder"]),
    Aspect::new("colour", "green less the others", ["less green", "greener"]),
    Aspect::new("light", "black pixels", ["less black", "more black"]).as_share(),
    Aspect::new("light", "white pixels", ["less white", "more white"]).as_share(),
    Aspect::new("detail", "flat pixels", ["fewer flat areas", "more flat areas"]).as_share(),
    Aspect::new("detail", "upright edges", ["weaker edges", "stronger edges"]),
    Aspect::new("detail", "level edges", ["weaker edges", "stronger edges"]),
];

const MAPS: [Aspect; 2] = [
    Aspect::new("layout", "brightness of one area against the whole", ["laid out differently"; 2]),
    Aspect::new("layout", "share of the edges in one area", ["laid out differently"; 2]).as_share(),
];

/// The descriptors of one picture.
pub struct Described(pub [f32; Self::COUNT]);

impl Described {
    pub const COUNT: usize = NAMED.len() + MAPS.len() * MAP * MAP;

    pub fn aspects() -> impl Iterator<Item = Aspect> {
        NAMED.into_iter().chain(MAPS.into_iter().flat_map(|map| [map; MAP * MAP]))
    }
}

/// A picture, whose `pixel` gives the red, green and blue at a column and a row, from 0 to 255.
pub struct Picture<F> {
    pub width: usize,
    pub height: usize,
    pub pixel: F,
}

fn brightness([red, green, blue]: [f32; 3]) -> f32 {
    (red + green + blue) / 3.0
}

/// Immerkær's mask on a 3 × 3 patch, which cancels slopes and straight edges, and leaves noise as it is.
fn finest(patch: [[f32; 3]; 3]) -> f32 {
    let [above, middle, below] = patch.map(|[left, centre, right]| left + right - 2.0 * centre);
    (above + below - 2.0 * middle).abs() / 6.0
}

/// The middles of evenly spaced patches along a side, each with its neighbours and its area of the maps.
fn places(length: usize) -> Vec<([usize; 3], usize)> {
    let (inner, last) = (length.saturating_sub(2).max(1), length - 1);
    let count = inner.clamp(MAP, PLACES);
    let place = |k: usize| {
        (
            [0, 1, 2].map(|step| ((2 * k + 1) * inner / (2 * count) + step).min(last)),
            k * MAP / count,
        )
    };
    (0..count).map(place).collect()
}

impl<F: Fn(usize, usize) -> [f32; 3]> Picture<F> {
    pub fn describe(&self) -> Described {
        let (mut sums, mut maps) = ([0.0_f32; NAMED.len()], [[0.0_f32; 3]; MAP * MAP]);
        let (columns, rows) = (places(self.width), places(self.height));
        for (ys, down) in &rows {
            for (xs, across) in &columns {
                let patch = ys.map(|y| xs.map(|x| (self.pixel)(x, y)));
                let grey = patch.map(|row| row.map(brightness));
                let tint =
                    patch.map(|row| row.map(|[red, green, blue]| green - (red + blue) / 2.0));
                let (centre, [red, green, blue]) = (grey[1][1], patch[1][1]);
                let (upright, level) =
                    ((grey[1][2] - grey[1][0]).abs(), (grey[2][1] - grey[0][1]).abs());
                let bend = (grey[1][0] + grey[1][2] - 2.0 * centre).abs()
                    + (grey[0][1] + grey[2][1] - 2.0 * centre).abs();
                let (most, least) = (red.max(green).max(blue), red.min(green).min(blue));
                let terms = [
                    0.0,
                    0.0,
                    centre,
                    bend,
                    1.0 / (finest(grey) + FLAT),
                    1.0 / (finest(tint) + FLAT),
                    (centre - 128.0).powi(2),
                    most - least,
                    red - blue,
                    tint[1][1],
                    f32::from(least <= 0.0),
                    f32::from(most >= 255.0),
                    f32::from(upright.min(level) < FLAT),
                    upright,
                    level,
                ];
                sums = std::array::from_fn(|k| sums[k] + terms[k]);
                let [count, light, edges] = &mut maps[down * MAP + across];
                (*count, *light, *edges) =
                    (*count + 1.0, *light + centre, *edges + upright + level);
            }
        }
        let all_edges = sums[13] + sums[14] + 1.0;
        let mut named = sums.map(|sum| sum / (rows.len() * columns.len()) as f32);
        let (mean, noise) = (named[2], |mean: f32| (1.0 / mean - FLAT).max(0.0));
        let contrast = (named[6] - (mean - 128.0).powi(2)).max(0.0).sqrt();
        let sizes = [self.width as f32, self.height as f32];
        let first = [
            sizes[0],
            sizes[1],
            mean,
            sums[3] / all_edges,
            noise(named[4]),
            noise(named[5]),
            contrast,
        ];
        named[..first.len()].copy_from_slice(&first);
        let (light, edges) = (
            maps.map(|[count, light, _]| light / count - mean),
            maps.map(|[.., edges]| edges / all_edges),
        );
        Described([&named[..], &light, &edges].concat().try_into().expect("they are all there"))
    }

    /// Appends a copy with so many rows, columns and colours, each the mean of up to 3 × 3 pixels.
    pub fn shrink(&self, [rows, columns, colours]: [usize; 3], out: &mut Vec<f32>) {
        let spots = |length: usize, cells: usize| {
            let each = length.div_ceil(cells).min(3);
            (
                Vec::from_iter(
                    (0..cells * each).map(|k| (2 * k + 1) * length / (2 * cells * each)),
                ),
                each,
            )
        };
        let ((ys, tall), (xs, wide)) = (spots(self.height, rows), spots(self.width, columns));
        for ys in ys.chunks(tall) {
            for xs in xs.chunks(wide) {
                let pixels = ys.iter().flat_map(|&y| xs.iter().map(move |&x| (self.pixel)(x, y)));
                let sums = pixels
                    .fold([0.0; 3], |sums: [f32; 3], pixel| [0, 1, 2].map(|k| sums[k] + pixel[k]));
                out.extend(sums[..colours].iter().map(|sum| sum / (tall * wide) as f32));
            }
        }
    }
}
