use anyhow::Result;
use ndarray::{Array2, array};
use proptest::prelude::*;

use super::*;
use crate::formats::matrices::{Array, Element, ElementType, Purpose, ReadArgs, SeriesArgs};

fn parse(text: &str) -> Result<(Array, Vec<String>)> {
    let (mut notes, series) = (Vec::new(), SeriesArgs::default());
    let array =
        read(Lines::new(text.as_bytes()), &ReadArgs::default(), Purpose::Series(&series), &mut notes)?;
    Ok((array, notes))
}

fn matrix(text: &str) -> Array2<f64> {
    let (array, _) = parse(text).unwrap_or_else(|error| panic!("{text:?}: {error:#}"));
    array.matrix().unwrap().into_owned()
}

#[test]
fn every_way_of_saving_a_table_gives_the_same_numbers() {
    for text in [
        "1.5,-2,3\n4,5,inf\n7,8,9\n",
        "1.5, -2, 3\r\n4, 5, INF\r\n7, 8, 9",
        "1.5,\t-2,\t3\r4,\t5,\tInfinity\r7,\t8,\t+9\r",
        "1.5\t-2\t3\t\n4\t5\tInf\t\n7\t8\t9\t\n",
        "   1.5e0  -2 3 \n\t4 5\tinf\n7 8 9\n",
        "1.5 -2\t3\n4 5\tinf\n7 8\t9\n",
        "1,5;-2;3\n4;5;inf\n7,0;8;9\n",
        "1,5\t-2\t3\n4\t5\tinf\n7,0\t8\t9\n",
        "1,500 -2 3\n4 5 inf\n7,0 8 9\n",
        "\"1,5\",-2,3\n4,5,inf\n7,8,9\n",
        "1.5;-2;3\n4;5;inf\n7.0;8;9\n",
        "1.500;-2;3\n4;5;inf\n7.0;8;9\n",
        "\"1.5\",\"-2\",\"3\"\n\"4\",\"5\",\"inf\"\n\"7\",\"8\",\"9\"\n",
        "1.5,\u{2212}2,3\u{a0}\n4,5,inf\n7,8,9\n",
        // NumPy
        "# a,b,c\n1.5,-2,3 # first\n\n4,5,inf\n# late\n7,8,9\n",
        // Spreadsheets
        "Costs,,\n,,\na,b,c\n1.5,-2,3\n,,\n4,5,inf\n7,8,9\n,,\n",
        "Costs; 5\" grid\nRows,3\nRun,7\n2024-01-31\n1.5,-2,3\n4,5,inf\n7,8,9\n",
        "Run 3 costs\n1.5 -2 3\n4 5 inf\n7 8 9\n",
        "sep=;\na;b;c\n1,5;-2;3\n4;5;inf\n7;8;9\n",
        "id,\"b, or\nso\",c\n,m,m\n1.5,-2,3\n4,5,inf\n7,8,9\n",
        ",,,\n,a,b,c\n,1.5,-2,3\n,4,5,inf\n,7,8,9\n",
        ",1.5,-2,3\n,4,5,inf\n,7,8,9\n",
        // pandas
        ",0,1,2\n0,1.5,-2,3\n1,4,5,inf\n2,7,8,9\n",
        "Costs\n\t0\t1\t2\n9\t1.5\t-2\t3\n2\t4\t5\tinf\n5\t7\t8\t9\n",
        ",a,b,c\nx y,1.5,-2,3\n\"y,1\",4,5,inf\nz #1,7,8,9\n",
        ",a,b,c\n0.1,1.5,-2,3\n0.2,4,5,inf\n0.3,7,8,9\n",
        ",2019,2020,2021\nChad,1.5,-2,3\nPeru,4,5,inf\nFiji,7,8,9\n",
        "id,0,1,2\n4,1.5,-2,3\n6,4,5,inf\n9,7,8,9\n",
        "name,a,b,c\nx,1.5,-2,3\ny,4,5,inf\nz,7,8,9\n",
        // Times
        "when,0,1,2\n2024-01-01,1.5,-2,3\n2024-01-02,4,5,inf\n2024-01-03,7,8,9\n",
        "\"t\" \"a\" \"b\" \"c\"\n\"1\" 0 1.5 -2 3\n\"2\" 5 4 5 inf\n\"3\" 9 7 8 9\n",
        "a,b,c,Time (s)\n1.5,-2,3,0\n4,5,inf,0.5\n7,8,9,0.5\n",
        "elapsed_time,a,b,c\ns,m,m,m\n0,1.5,-2,3\n2,4,5,inf\n3,7,8,9\n",
        "# t a b c\n0.0 1.5 -2 3\n0.1 4 5 inf\n0.2 7 8 9\n",
        "31.01.2024;23:59;1,5;-2;3\n01.02.2024;00:00;4;5;inf\n01.02.2024;00:01;7;8;9\n",
        "Rate,100\nwhen,a,b,c\n3 Jan 2024,1.5,-2,3\n2 Jan 2024,4,5,inf\n1 Jan 2024,7,8,9\n",
        ",a,b,c\n2024-01-01 00:00,1.5,-2,3\n2024-01-02 00:00,4,5,inf\n2024-01-03 00:00,7,8,9\n",
        "Unnamed: 0,a,b,c\n0,1.5,-2,3\n1,4,5,inf\n2,7,8,9\n",
        // R's write.csv, write.csv2 and write.table
        "\"\",\"2001\",\"2002\",\"2003\"\n\"1\",1.5,-2,3\n\"2\",4,5,Inf\n\"3\",7,8,9\n",
        "\"2001\",\"2002\",\"2003\"\n1.5,-2,3\n4,5,Inf\n7,8,9\n",
        "\"\",\"V1\",\"V2\",\"V3\"\n\"1\",1.5,-2,3\n\"2\",4,5,Inf\n\"3\",7,8,9\n",
        "\"\";\"V1\";\"V2\";\"V3\"\n\"1\";1,5;-2;3\n\"2\";4;5;Inf\n\"3\";7;8;9\n",
        "\"V1\" \"V2\" \"V3\"\n\"1\" 1.5 -2 3\n\"2\" 4 5 Inf\n\"a b\" 7 8 9\n",
    ] {
        assert_eq!(matrix(text), array![[1.5, -2., 3.], [4., 5., f64::INFINITY], [7., 8., 9.]], "{text:?}");
    }
}

#[test]
fn single_rows_and_columns_keep_their_shape() {
    for text in [
        "1\n2.5\n",
        "cost\n1\n2.5",
        ",0\n0,1\n1,2.5\n",
        "\t0\n0\t1\n1\t2.5\n",
        "sep=;\n1\n2,5\n",
        "1\n2,5\n",
        "cost\n1,0\n2,5\n",
        "1,00\n2,50\n",
        "\"1,0\"\n\"2,5\"\n",
        "time\n1\n2.5\n",
        "date,index\n2024-01-01,1\n2024-01-02,2.5\n",
        "Sensor 2\n1\n2.5\n",
        "air temp\n\n1\n2.5\n\n\n",
        "cost\n\"\" 1\n\"\" 2.5\n",
    ] {
        assert_eq!(matrix(text), array![[1.], [2.5]], "{text:?}");
    }
    for text in ["1,2.5", "a b\n1 2.5\n", ",0,1\n0,1,2.5\n", "Costs\n1,2.5,\n"] {
        assert_eq!(matrix(text), array![[1., 2.5]], "{text:?}");
    }
}

#[test]
fn times_and_indexes_are_known_by_their_names() {
    for name in ["timeMs", "t_us", "created_at", "Zeit [s]", "UNIX_TIME", "Frame number", "runID"] {
        assert_eq!(matrix(&format!("{name},a\n5,1\n9,2\n")), array![[1.], [2.]], "{name}");
    }
    for name in ["t_air", "depth", "uv index", "steps", "time_2"] {
        assert_eq!(matrix(&format!("{name},a\n5,1\n9,2\n")), array![[5., 1.], [9., 2.]], "{name}");
    }
}

#[test]
fn what_only_resembles_a_heading_a_key_or_a_decimal_is_data() {
    assert_eq!(matrix("0,1,2\n1,0,1\n2,1,0\n"), array![[0., 1., 2.], [1., 0., 1.], [2., 1., 0.]]);
    assert_eq!(matrix("x,y\n0,0.5\n1,2.5\n2,1.5\n"), array![[0., 0.5], [1., 2.5], [2., 1.5]]);
    assert_eq!(matrix("lap time,a\n7.5,1\n9,2\n8,3\n"), array![[7.5, 1.], [9., 2.], [8., 3.]]);
    assert_eq!(matrix("a,b\n1,5\n2,25\n"), array![[1., 5.], [2., 25.]]);
    assert_eq!(matrix("1,5\n2,20\n"), array![[1., 5.], [2., 20.]]);
}

#[test]
fn a_bad_or_ambiguous_file_names_the_place_and_cause() {
    let mut failures = Vec::new();
    for (text, cause) in [
        ("", "it is empty"),
        ("%MatrixMarket matrix coordinate real general\n1 1 1\n1 1 5\n", "line 1: a Matrix Market file"),
        ("\n%%MatrixMarket matrix coordinate real general\n1 1 1\n1 1 5\n", "line 2: a Matrix Market file"),
        ("a,b\n", "no row of numbers up to line 1"),
        ("1,NaN,3\n", "line 1, column 2: 'NaN' marks a missing value"),
        ("NA,NA\n1,2\n", "line 1, column 1: 'NA' marks a missing value"),
        ("1.5,2\n3,4\n5,nan\n", "line 3, column 2: 'nan' marks"),
        ("1,2\n3,4\n#N/A,5\n", "line 3, column 1: '#N/A' marks"),
        ("1\n\"\"\n3\n", "line 2, column 1: the field is empty"),
        ("1,,3\n4,5,6\n", "line 1, column 2: the field is empty"),
        ("1,2,\n4,5,6\n", "line 1, column 3: the field is empty"),
        ("a,b,c\n1,2,\n4,5,\n", "line 2, column 3: the field is empty"),
        ("a,b,c\n,2,3\n4,5,6\n", "line 2, column 1: the field is empty"),
        (",2\n,3\n4,5\n", "line 1, column 1: the field is empty"),
        (",0.2\n0.7,0.1\n0.3,0.9\n0.5,0.4\n", "line 1, column 1: the field is empty"),
        (",2,3\n4,5,6\n7,8,9\n", "give --header yes --index yes, or --header no"),
        (",b\n0.7,0.1\n0.3,0.9\n", "column 1 has an empty heading, but its numbers look like data"),
        ("O.5\n1\n2\n", "line 1, column 1: 'O.5' is not a number; correct it, or give --header yes"),
        ("about 0.5\n1\n2\n", "line 1, column 1: 'about 0.5' is not a number"),
        ("about 1 2\n3 4\n5 6\n", "line 1, column 1: 'about' is not a number"),
        ("x,2,\n3,4,5\n6,7,8\n", "line 1, column 1: 'x' is not a number"),
        (
            "a,b\n1.5x,2\n3,4\n5,6\n",
            "line 2, column 1: '1.5x' is not a number; correct it, or give --index yes",
        ),
        ("a,b\nx,2\n3,4\n", "line 2, column 1: 'x' is not a number"),
        ("day,a\nMon,\nTue,2\nWed,3\n", "line 2, column 2: the field is empty; give --missing"),
        (
            "date,a\n2024-01-01,1\n2024-01-02,2\nMean,1.5\n",
            "line 4, column 1: 'Mean' is unlike the fields above it",
        ),
        ("name,a\nx,1\ny,2\nTotal,3\n", "line 4, column 1: 'Total' marks a row of totals"),
        (
            "t,site,a\n0,x,1\n1,y,2\n",
            "line 2, column 2: 'x' is not a number; correct it, or for a series name the columns",
        ),
        ("0,1,2\n1.0,9.0,9.0\n", "line 1, '0,1,2', may number the columns"),
        (&format!("0,1,2\n{}", "7,3,5\n4,8,6\n".repeat(4)), "give --header yes or --header no"),
        ("0,512\n0,251\n", "give --decimal comma"),
        ("year,month,a\n2023,11,1\n2023,12,5\n2024,1,2\n", "column 2, 'month', is headed as a time"),
        ("0\n0.5\n", "give --header yes or --header no"),
        ("k,a\n0,1.5\n1,2.5\n2,0.5\n", "column 1, 'k', rises as a time or an index does; give --index yes"),
        ("time,a\n3,1\n2,5\n1,2\n", "column 1, 'time', is headed as a time or an index, but does not rise"),
        ("a,T\n3,1\n2,5\n", "column 2, 'T', rises as a time or an index does; rename it"),
        ("Time (s) a\n0.5 1\n0.7 5\n", "column 1 rises as a time"),
        ("1\n2\n3\n4\n\n5\n", "line 5 is empty, so a sample is missing"),
        ("1,2,3\n\n4,5\n", "line 3, column 3: ragged rows: the table has 3 columns, this line has 2"),
        ("1 2\n3 4 5\n", "line 2, column 3: ragged rows: the table has 2 columns, this line has 3"),
        ("1,2\n3\n", "give --decimal comma"),
        ("1,20\n3\n4,5\n", "line 2, column 2: ragged rows"),
        ("t,a\n0,1\n1,2\nMean,1.5\n", "line 4, column 1: 'Mean' is unlike"),
        ("date,a\n2024-01-01,error\n2024-01-02,2\n", "line 2, column 2: 'error' is not a number"),
        ("about 1,2\n3,4\n", "line 1, column 1: 'about 1' is not a number"),
        ("1,x,y\n3,4,5\n", "line 1, column 2: 'x' is not a number"),
        ("(1),2-\n3,4\n", "line 1, column 1: '(1)' is not a number"),
        ("x,1\ny,2\n", "--index yes if the first column names the rows"),
        ("1,2\n3,4\nTotal,6\n", "line 3, column 1: 'Total' marks a row of totals"),
        ("1.5,1e999\n", "'1e999' is too large"),
        ("\"1,234\",2\n", "the comma in '1,234' could mark decimals or thousands"),
        ("1,500\t2\n", "could mark decimals or thousands; give --decimal comma"),
        ("1,5;2\n3;4\n1.234;5\n", "line 3, column 1: '1.234' does not have the decimal mark"),
        ("1.500;2\n3;4\n5;-12.000\n", "the point in '1.500' could mark decimals or thousands"),
        ("7,5\n2,25\n", "line 1: '7,5' could be one number with a decimal comma, or two columns"),
        (&"20,5\n21,3\n".repeat(4), "give --decimal comma for one column"),
        ("V1 V2\n1 5 6\n2 7 8\n", "give --index yes"),
        ("\"a,b\n1,2\n", "line 1: a quote is never closed"),
        ("1,2\n\u{1b}[2J,\u{200b}\n", "'\\u{1b}[2J' is not a number"),
        ("\0\0\u{1}", "line 1: holds a zero byte"),
        (&format!("\"a\n{}", "b\n".repeat(500_000)), "line 1: a quote is never closed"),
    ] {
        let error = parse(text).map_or_else(|error| format!("{error:#}"), |_| "it was read".into());
        failures.extend((!error.contains(cause)).then(|| format!("{text:?}: {error}")));
    }
    assert!(failures.is_empty(), "{failures:#?}");
}

#[test]
fn rows_below_the_first_lines_are_read_and_checked_alike() {
    let table = |row: &str, last: &str| row.repeat(600) + last;
    assert_eq!(matrix(&table("7;0\n", "8;1,5\n")).row(600), array![8., 1.5]);
    assert_eq!(matrix(&table("2024-01-01,0\n", "# end\n2024-01-02,1.5\n")).row(600), array![1.5]);
    for (text, cause) in [
        (table("7\n", "\n8\n"), "line 601 is empty"),
        (table("7 0\n", "8 1 2\n"), "line 601, column 3: ragged rows"),
        (table("2024-01-01,0\n", "5,1\n"), "line 601, column 1: '5' is unlike"),
    ] {
        assert!(parse(&text).is_err_and(|error| error.to_string().starts_with(cause)), "{cause}");
    }
}

#[test]
fn whatever_is_left_out_is_noted() {
    let notes = |text| parse(text).unwrap().1;
    assert!(notes("1,2\n3,4\n").is_empty());
    assert_eq!(
        notes("# by hand\n,0,1\n0,1,2\n\n1,3,4\n,,\n"),
        ["skipped the heading on line 2 (',0,1'), the index column, 1 comment, 2 empty rows"]
    );
    assert_eq!(notes("t,a\n0,1\n5,2\n"), ["skipped the heading on line 1 ('t,a'), the column 't'"]);
}

#[test]
fn whole_numbers_stay_exact() {
    let (array, _) = parse("1,2\n9007199254740993,-9223372036854775808\n").unwrap();
    assert_eq!(array.element, ElementType::I64);
    assert_eq!(bytemuck::cast_slice::<u8, i64>(&array.bytes), [1, 2, (1 << 53) + 1, i64::MIN]);
}

proptest! {
    #[test]
    fn printed_numbers_read_back_exactly(values in prop::collection::vec(any::<f64>(), 12)) {
        let mut text = Vec::new();
        for (at, value) in values.iter().enumerate() {
            value.print(&mut text);
            text.push(if at % 3 == 2 { b'\n' } else { b',' });
        }
        let found = matrix(str::from_utf8(&text).unwrap());
        prop_assert!(found.iter().map(|value| value.to_bits()).eq(values.iter().map(|value| value.to_bits())));
    }

    #[test]
    fn any_text_gives_a_full_matrix_or_an_error(text in "([-,;.\t \n\n\"#a0-2]|inf|\u{e9}){0,24}") {
        if let Ok((array, _)) = parse(&text) {
            prop_assert!(!array.matrix::<f64>().unwrap().is_empty());
        }
    }
}
