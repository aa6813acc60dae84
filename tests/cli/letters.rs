//! Letters as the series of `wavetile solve`.

use crate::sandbox::{Sandbox, gzip};

/// The text that a file's code points spell.
#[track_caller]
fn read(file: impl AsRef<[u8]>, options: &str) -> String {
    let sandbox = Sandbox::new();
    sandbox.write("a", file);
    sandbox.write("one", "1");
    sandbox.output(&format!("solve a --rows a=a --columns one=one -o codes.csv {options}"));
    sandbox
        .read("codes.csv")
        .lines()
        .map(|code| char::from_u32(code.parse::<f64>().unwrap() as u32).unwrap())
        .collect()
}

#[test]
fn text_keeps_its_letters_and_sequences_are_upper_case() {
    assert_eq!(read("Größe, 試料\n", ""), "Größe, 試料");
    assert_eq!(read("\u{feff}a b\r\n\r\n#c\r\n\r\n", ""), "a b\n\n#c\n");
    assert_eq!(read("\u{feff}é".encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<_>>(), ""), "é");
    assert_eq!(read(gzip("; 2 lines\n>chr1 x\nacg t\r\nN-n\n"), ""), "ACGTN-N");
    assert_eq!(read("@read1\nacgt\n+\n1234\n", "--precision f32"), "ACGT");
    assert_eq!(read("12,5\n", "--letters a"), "12,5");
    assert_eq!(read("@timestamp,code\n2024-01-31,65\n2024-02-01,66\n", ""), "AB");
}

#[test]
fn a_slip_in_numbers_is_never_read_as_letters() {
    let late_digit = "word\n".repeat(20_000) + "R2D2\n";
    let files: [(&[u8], _); 10] = [
        (b"1\n2\nl3\n", "line 3, column 1: 'l3' is not a number"),
        (b"1.5\nabc\n", "line 2, column 1: 'abc' is not a number"),
        (b"inf\nimf\n", "line 2, column 1: 'imf' is not a number"),
        (b"the 39 steps\n", "give its name in the rule to --letters"),
        (late_digit.as_bytes(), "line 20001 holds 'R2D2'"),
        (b">5\nvolts\n1\n2\n", "record 1 (5): position 6 is '1'"),
        (b">a\nAC\n>b\nGT\n", "record 2 (b): a name stands for one record"),
        (b">a\n>b\nGT\n", "record 1 (a): it has no letters"),
        (b"tea\ncaf\xe9\n", "line 2 holds the byte 0xE9"),
        (b"\n", "holds no numbers: it is empty"),
    ];
    let sandbox = Sandbox::new();
    for (file, message) in files {
        sandbox.write("a", file);
        sandbox.assert_refused("solve a --rows a=a --columns b=a", 1, message);
    }
    sandbox.assert_refused("solve a --rows a=a --letters a.txt", 2, "`a.txt` is none");
}

#[test]
fn a_set_has_a_series_for_each_line_or_record() {
    let sandbox = Sandbox::with_sequences("GATT\n\nCC\n \n", ">a\nccc\n>b\nGA\nTC\n");
    let common = "solve if(a==b,nw+1,max(n,w)) --rows a=q.fa --columns b=t.fa --all-pairs --check";
    let (listing, notes) = sandbox.run(common, b"", 0);
    assert_eq!(listing, "row\tnearest\tvalue\n0\t1\t3.0\n1\t0\t2.0\n");
    assert!(notes.contains("of which the first is line 2") && notes.contains("read as letters"), "{notes}");
}

#[test]
fn affine_gaps_as_a_rule_give_the_score_of_align() {
    let rule = "solve E=max(E.w,w-5)-2;F=max(F.n,n-5)-2;H=max(nw+if(a==b,2,-3),E,F) --rows a=q.fa --columns b=t.fa \
                --border H=if(i==j,0,-5-2*(max(i,j)+1));-inf";
    let lines = |fasta: &'static str| Vec::from_iter(fasta.lines().skip(1));
    let [queries, targets] =
        [include_str!("../../data/variant.fa"), include_str!("../../data/ancestor.fa")].map(lines);
    for at in 0..8 {
        let (query, target) = (queries[at..at + 2].concat(), targets[at..at + 1 + at % 3].concat());
        let sandbox = Sandbox::with_sequences(format!(">q\n{query}"), format!(">t\n{target}"));
        let score = sandbox.json("align q.fa t.fa")[0]["score"].as_f64().unwrap();
        assert_eq!(sandbox.json(rule)[0]["value"], score, "{query} {target}");
    }
}
