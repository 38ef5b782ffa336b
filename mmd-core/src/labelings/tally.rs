//! For every labeling at once, how many of some rows have their bit set.

use mmd_kernels::engine::vectorised;

use super::bits::LabelingBits;
use super::block::{BLOCK, WORDS};

/// One bit for each labeling of a block.
type Bits = [u64; WORDS];

/// Rows are numbered in 32 bits, so no count has more binary digits.
const DIGITS: usize = u32::BITS as usize;

impl LabelingBits {
    /// Appends one count for each labeling.
    pub fn tally(&self, rows: &[u32], counts: &mut Vec<f32>) {
        let (start, depth) = (counts.len(), rows.len().bit_width() as usize);
        counts.reserve(self.count.next_multiple_of(BLOCK));
        vectorised(
            #[inline(always)]
            || {
                let mut digits = [[0; WORDS]; DIGITS];
                for bits in self.bits.chunks(self.rows()) {
                    add_rows(bits, rows, &mut digits[..depth.max(2)]);
                    expand(&digits[..depth], counts);
                }
            },
        );
        counts.truncate(start + self.count);
    }
}

/// Sets `digits` to the binary digits of the sum, lowest first, with carry-save adders.
#[inline(always)]
fn add_rows(bits: &[Bits], rows: &[u32], digits: &mut [Bits]) {
    let (mut ones, mut twos) = ([0; WORDS], [0; WORDS]);
    digits.fill([0; WORDS]);
    for four in rows.chunks(4) {
        let row = |k: usize| four.get(k).map_or([0; WORDS], |&row| bits[row as usize]);
        let (first, second) = (add(&mut ones, row(0), row(1)), add(&mut ones, row(2), row(3)));
        let mut carry = add(&mut twos, first, second);
        for digit in &mut digits[2..] {
            carry = add(digit, carry, [0; WORDS]);
        }
    }
    (digits[0], digits[1]) = (ones, twos);
}

/// Adds two bits to a digit, and returns the carry.
#[inline(always)]
fn add(digit: &mut Bits, a: Bits, b: Bits) -> Bits {
    let mut carry = [0; WORDS];
    for word in 0..WORDS {
        let either = a[word] ^ b[word];
        carry[word] = (a[word] & b[word]) | (either & digit[word]);
        digit[word] ^= either;
    }
    carry
}

/// Appends the counts of one block.
#[inline(always)]
fn expand(digits: &[Bits], counts: &mut Vec<f32>) {
    for word in 0..WORDS {
        let mut halves = [[0.0; 32]; 2];
        let mut value = 1.0;
        for digit in digits {
            for (counts, bits) in
                halves.iter_mut().zip([digit[word] as u32, (digit[word] >> 32) as u32])
            {
                for (bit, count) in counts.iter_mut().enumerate() {
                    *count = if bits & 1 << bit == 0 { *count } else { *count + value };
                }
            }
            value *= 2.0;
        }
        counts.extend_from_slice(halves.as_flattened());
    }
}
