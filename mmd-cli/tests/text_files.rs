//! Text files as people save them, and how their columns are matched.

mod common;

use common::{assert_error, json, mmd, result};

const X: &str = "temp,load,count\n1.5,-0.25,3\n2.125,0.5,14\n0.75,1e-3,5\n3.5,2.0,9\n1.25,0.1,2\n";
const Y: &str = "temp,load,count\n2.5,0.75,6\n4.25,1.5,5\n1.0,3.5,35\n6.5,0.0,8\n";

fn each_line(text: &str, change: impl Fn(usize, &str) -> String) -> String {
    text.lines().enumerate().map(|(k, line)| change(k, line) + "\n").collect()
}

fn body(text: &str) -> &str {
    text.split_once('\n').unwrap().1
}

#[test]
fn every_dialect_gives_the_result_of_the_clean_file() {
    let dialects: [fn(&str) -> String; 27] = [
        |text| text.replace(',', ";"),
        |text| text.replace(',', ";").replace('.', ","),
        |text| text.replace(',', "\t").replace('.', ","),
        |text| text.replace(',', "|"),
        |text| text.replace(',', ", "),
        |text| each_line(text, |_, line| format!("  {}", line.replace(',', "   "))),
        |text| {
            each_line(text, |_, line| {
                format!("\"{}\"", line.replace(',', "\";\"").replace(['.', ';'], ","))
            })
        },
        |text| format!("\u{feff}{text}"),
        |text| text.replace('\n', "\r\n"),
        |text| text.replace('\n', "\r"),
        |text| format!("\n{}  \n", text.replace('\n', "\n\n")),
        |text| format!("{text},,\n,,\n"),
        |text| text.replace('\n', ",\n"),
        |text| text.trim_end().replace(",-", ",−"),
        |text| format!("Monthly export\n\n{text}"),
        |text| {
            each_line(text, |k, line| {
                if k == 0 {
                    "\"temp\" \"load\" \"count\"".into()
                } else {
                    format!("\"{k}\" {}", line.replace(',', " "))
                }
            })
        },
        |text| format!("Export, site B, 2026 edition\nChecked,,\n{text}"),
        |text| format!("sep=;\n{}", text.replace(',', ";")),
        |text| format!("# {text}"),
        |text| format!("# {}", text.replace(',', " ")),
        |text| body(text).into(),
        |text| format!("Monthly export\n{}", body(text)),
        |text| format!("0,1,2\n{}", body(text)),
        |text| text.replace('\n', "\r\r\n"),
        |text| each_line(text, |k, line| format!("{line}{}", if k == 0 { "" } else { " " })),
        |text| format!("size,2025,2026\n{}", body(text)),
        |text| {
            each_line(text, |k, line| {
                if k == 0 { format!(",{line}") } else { format!("{},{line}", 7 * k % 5) }
            })
        },
    ];
    let clean = result(X, Y, &[]);
    assert_eq!([&clean["m"], &clean["n"], &clean["dimensions"]], [5, 4, 3]);
    for dialect in dialects {
        assert_eq!(result(dialect(X), dialect(Y), &[]), clean, "{}", dialect(X));
    }
    let utf16: Vec<u8> = format!("\u{feff}{Y}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(result(X, utf16, &[]), clean);
}

#[test]
fn whatever_is_skipped_or_assumed_is_noted() {
    let notes = json(format!("Export\n{X},,\n"), body(Y), &[])["notes"].to_string();
    for expected in [
        "above line 2 were skipped",
        "1 row(s) with nothing",
        "matched by position",
        "line 1 was read as data",
    ] {
        assert!(notes.contains(expected), "{notes}");
    }
}

#[test]
fn columns_are_matched_by_name() {
    let reversed = each_line(Y, |_, line| line.rsplit(',').collect::<Vec<_>>().join(","));
    assert_eq!(result(X, reversed.replace("load", " LOAD "), &[]), result(X, Y, &[]));
}

#[test]
fn columns_can_be_chosen_or_ignored() {
    let with_text = each_line(Y, |k, line| {
        format!("{line},{}", if k == 0 { "\"site, full\"" } else { "north" })
    });
    assert_error(mmd(X, &with_text, &[]), &["\"site, full\" is in b but not in a", "--ignore"]);
    assert_eq!(result(X, &with_text, &["--ignore", "Site, full"]), result(X, Y, &[]));

    let two = result(X, Y, &["--ignore", "load"]);
    assert_eq!(two["dimensions"], 2);
    assert_eq!(result(X, &with_text, &["--columns", "count,temp"]), two);
    assert_eq!(result(body(X), body(Y), &["--columns", "1,3"]), two);
    assert_error(mmd(X, Y, &["--ignore", "lod"]), &["--ignore names \"lod\"", "\"load\""]);
    assert_error(mmd(X, Y, &["--ignore", "temp,load,count"]), &["no column is left"]);
}

#[test]
fn row_labels_are_left_out_but_sorted_measurements_are_not() {
    let file = |name: &str, first: u64, step: u64| {
        let rows = (0..30).map(|k| format!("{},{}\n", first + step * k, k * k % 7));
        format!("{name},value\n{}", rows.collect::<String>())
    };
    for (name, origin, step, left_out) in [
        ("n", 0, 1, true),
        ("user_id", 0, 3, true),
        ("customerId", 0, 3, true),
        ("user_id", 1 << 60, 3, true),
        ("timestamp", 0, 60, true),
        ("created_at", 1_700_000_000, 60, true),
        ("weight", 0, 3, false),
        ("paid", 0, 3, false),
        ("seconds_since_timestamp", 0, 3, false),
    ] {
        let (reference, current) = (file(name, origin + 1, step), file(name, origin + 5000, step));
        let found = json(&reference, &current, &[]);
        assert_eq!(
            (found["reject"] == false, found["notes"].to_string().contains("left out")),
            (left_out, left_out)
        );
        assert_eq!(json(&reference, &current, &["--columns", name])["reject"], true);
    }
}

#[test]
fn faults_are_errors_with_their_file_and_line() {
    for (current, expected) in [
        (Y.replace("1.5", "oops"), "b: line 3, column \"load\": \"oops\" is not a number"),
        (Y.replace("1.5", "oops").replace('\n', "\r\r"), "b: line 5, column \"load\""),
        (body(Y).replace("0.75", "oops"), "b: line 1, column \"load\""),
        (Y.replace("1.5", "-1e200"), "line 3, column \"load\": -1e200 cannot be tested"),
        (Y.replace("1.5,", ""), "b: line 3 has 2 cell(s), but the table has 3"),
        (Y.replace("1.5", "1,5"), "b: line 3 has 4 cell(s), but the table has 3"),
        (body(Y).replace("0.75,", ""), "b: line 1 has 2 cell(s), but line 2 has 3"),
        (Y.replace("1.5", "\"1.5"), "b: line 3: a quotation mark is never closed"),
        (Y.replace("0.75", "\"0.75").replace("3.5", "3.5\""), "b: line 2: a quotation mark joins"),
        (Y.replace("\n1.0", "\n,,\n1.0"), "b: line 4: every value is missing"),
        ("temp\n1.5\n2.5\n\n3.5\n".into(), "b: line 4 is blank"),
        ("5,25\n4,07\n6,10\n".into(), "b: line 1: the comma could divide two columns"),
        ("weight, kg\n5,25\n4,07\n".into(), "b: line 2: the comma could divide two columns"),
        ("temp;load;count\n1.019;1;2\n987;2;3\n".into(), "the separator in \"1.019\""),
        (
            "temp,load,count\nhot,NA,NA\n1.5,2,3\n2,3,4\n3,4,5\n".into(),
            "b: line 2, column \"temp\"",
        ),
        (
            Y.replace(",35", ",\"3,500\"").replace(",6\n", ",6000\n"),
            "line 4, column \"count\": the separator in \"3,500\"",
        ),
        (format!("{Y}Total,5.75,54\n"), "b: line 6: \"Total\" looks like a row of totals"),
        ("[{\"temp\": 1.5},\n{\"temp\": 2}]".into(), "b: line 1: this is JSON"),
        (Y.replace("1.5", "\"1,5\""), "line 3, column \"load\": \"1,5\" has a comma"),
        (Y.replace("count", "count\nK,W,-"), "b: lines 1 and 2 both hold words"),
        ("temp\noops\n1.5\n2\n3\n4\n".into(), "b: lines 1 and 2 both hold words"),
        (Y.replace("count", "load"), "b has two columns named \"load\""),
        ("temp\n1,5\n2,25\n3,5\n".into(), "if commas are decimal marks"),
        ("temp,load,count\n1.5,2,3\n".into(), "b has 1 row(s) of data, but at least 2"),
        ("1.5,2,3,4\n5,6,7,8\n".into(), "a has 3 column(s) and b has 4"),
        ("\n".into(), "b: line 1: the file has no data"),
        ("PK\u{3}\u{4}\0\0".into(), "b: line 1: this is a zip file"),
        ("temp\n\u{1}\u{2}\0".into(), "b: line 2: this is not CSV text"),
    ] {
        assert_error(mmd(X, current, &[]), &[expected]);
    }
}

#[test]
fn names_cannot_steer_the_terminal() {
    assert_error(
        mmd(X, Y.replace("load", "\u{1b}[2J"), &["--ignore", "load"]),
        &["\"\\u{1b}[2J\""],
    );
}

#[test]
fn text_columns_do_not_hide_the_delimiter_or_swallow_rows() {
    for cell in ["1|2|3|4|5|6|7|8|9", "\"b; 1; 2; 3; 4; 5\"", "\"two\nlines\"", "#100"] {
        let with_text =
            each_line(Y, |k, line| format!("{},{line}", if k == 0 { "tags" } else { cell }));
        assert_eq!(result(X, with_text, &["--ignore", "tags"]), result(X, Y, &[]), "{cell}");
    }
}

#[test]
fn years_above_fractions_are_names_and_whole_columns_with_names_are_two() {
    let (one, other) = ("2019,2020\n0.5,7.5\n1.5,8.5\n", "2020,2019\n7.5,0.5\n8.5,1.5\n");
    assert_eq!(result(one, other, &[]), result(one, one, &[]));
    assert_eq!(json(one, other, &[])["m"], 2);
    assert_eq!(json("a,b\n1,2\n3,4\n", "1,20\n3,4\n", &[])["dimensions"], 2);
}

#[test]
fn ordinary_files_that_resemble_doubtful_ones_are_read() {
    for (text, options, columns) in [
        (
            "x,address\n0.1,\"12 High St\nLeeds, UK\"\n0.5,b\n0.7,c\n",
            &["--ignore", "address"][..],
            1,
        ),
        ("\"Weight\n(kg)\"\n0.1\n0.5\n0.7\n", &[], 1),
        (
            "event_timestamp,x\n2024-01-01 10:00,0.1\n2024-01-02 10:00,0.5\n2024-01-03 10:00,0.7\n",
            &[],
            1,
        ),
        ("#2024-01-05 export\n0.1,0.2\n0.5,0.3\n0.7,0.1\n", &[], 2),
        ("age, score\n34,71\n29,55\n61,80\n", &[], 2),
        ("1,2\n0.5,0.3\n0.7,0.1\n", &[], 2),
    ] {
        let found = json(text, text, options);
        assert_eq!([&found["m"], &found["dimensions"]], [3, columns], "{text}");
    }
}

#[test]
fn a_rare_word_at_the_end_of_the_last_row_is_no_total() {
    let text = "site,size,op\na,1.5,mean\nb,2.5,max\na,0.5,mean\nb,3.5,sum\n";
    assert_eq!(json(text, text, &[])["m"], 4);
    let indexed = ",site,size\n0,a,1.5\n1,b,2.5\n2,Total,4\n";
    assert_error(mmd(indexed, indexed, &[]), &["row of totals"]);
}

#[test]
fn a_mark_of_missing_values_takes_neither_its_neighbours_nor_a_header_of_numbers() {
    let text = "0,1\n1000000000,2.5\n0,1.5\n7,0.5\n";
    let other = text.replace("1000000000", "8");
    assert_eq!(result(text, &other, &["--missing=999999999"]), result(text, &other, &[]));
    assert_eq!(json(text, &other, &["--missing=0"])["m"], 3);
}
