use ndarray::{Array2, array};
use proptest::prelude::*;

use super::*;
use crate::matrices::element::{Element, ElementType};

fn parse(text: &str) -> Result<(Array, Vec<String>)> {
    let mut notes = Vec::new();
    Ok((read(Lines::new(text.as_bytes()), &TextArgs::default(), Purpose::Series, &mut notes)?, notes))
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
        ",0.5,1.5,2.5\n0.1,1.5,-2,3\n0.2,4,5,inf\n0.3,7,8,9\n",
        ",a,b,c\n2024-01-01 00:00,1.5,-2,3\n2024-01-02 00:00,4,5,inf\n2024-01-03 00:00,7,8,9\n",
        "Unnamed: 0,a,b,c\n0,1.5,-2,3\n1,4,5,inf\n2,7,8,9\n",
        // R's write.csv, write.csv2 and write.table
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
        "cost\n\"\" 1\n\"\" 2.5\n",
    ] {
        assert_eq!(matrix(text), array![[1.], [2.5]], "{text:?}");
    }
    for text in ["1,2.5", "a b\n1 2.5\n", ",0,1\n0,1,2.5\n", "Costs\n1,2.5,\n"] {
        assert_eq!(matrix(text), array![[1., 2.5]], "{text:?}");
    }
}

#[test]
fn a_bad_or_ambiguous_file_names_the_place_and_cause() {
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
        ("1,2,3\n\n4,5\n", "line 3, column 3: ragged rows: line 1 has 3 fields, this has 2"),
        ("1 2\n3 4 5\n", "line 2, column 3: ragged rows: line 1 has 2 fields, this has 3"),
        ("1,2\n3\n", "line 2, column 2: ragged rows"),
        ("about 1,2\n3,4\n", "line 1, column 1: 'about 1' is not a number"),
        ("1,x,y\n3,4,5\n", "line 1, column 2: 'x' is not a number"),
        ("(1),2-\n3,4\n", "line 1, column 1: '(1)' is not a number"),
        ("name,a\nx,1\ny,2\n", "row names are skipped only under an empty heading"),
        ("1,2\n3,4\nTotal,6\n", "line 3, column 1: 'Total' is not a number"),
        ("1.5,1e999\n", "'1e999' is too large"),
        ("\"1,234\",2\n", "line 1, column 1: the comma in '1,234' could mark decimals or thousands"),
        ("1,5\t2\n", "could mark decimals or thousands"),
        ("1,5;2\n3;4\n1.234;5\n", "line 3, column 1: with '1.234', the file has both"),
        ("1.500;2\n3;4\n5;-12.000\n", "the point in '1.500' could mark decimals or thousands"),
        ("cost\n7,5\n2,25\n", "may be decimal commas"),
        ("V1 V2\n1 5 6\n2 7 8\n", "may be an index"),
        ("\"a,b\n1,2\n", "line 1: a quote is still open"),
        ("1,2\n\u{1b}[2J,\u{200b}\n", "'\\u{1b}[2J' is not a number"),
        ("\0\0\u{1}", "line 1: holds a zero byte"),
        (&format!("\"a\n{}", "b\n".repeat(500_000)), "line 1: a quote is never closed"),
    ] {
        let error = format!("{:#}", parse(text).err().unwrap_or_else(|| panic!("{text:?} was read")));
        assert!(error.contains(cause), "{text:?}: {error}");
    }
}

#[test]
fn whatever_is_left_out_is_noted() {
    let notes = |text| parse(text).unwrap().1;
    assert!(notes("1,2\n3,4\n").is_empty());
    assert_eq!(
        notes("# by hand\n,0,1\n0,1,2\n\n1,3,4\n,,\n"),
        ["skipped the heading on line 2 (',0,1'), the index column, 1 comment (line 1), \
          2 empty rows (the first on line 4)"]
    );
    assert!(notes("0,1\n0.5,2\n")[0].contains("like pandas' column names"));
}

#[test]
fn whole_numbers_stay_exact() {
    let (array, _) = parse("1,2\n9007199254740993,-9223372036854775808\n").unwrap();
    assert_eq!(array.element, ElementType::I64);
    assert_eq!(bytemuck::cast_slice::<u8, i64>((*array.bytes).as_ref()), [1, 2, (1 << 53) + 1, i64::MIN]);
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
