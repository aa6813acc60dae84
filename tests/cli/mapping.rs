//! Reads through `search` to SAM, BAM and PAF.

use std::fs::File;
use std::io::Read;

use noodles_sam::alignment::io::Write;

use crate::sandbox::Sandbox;

const UNIQUE: &str = "GATTACAGGCTTAACGTCCATGCAAGTCTG";
const REPEAT: &str = "TTGACCGATAGCTAGGATCCGAATTGGCAA";
const OTHER: &str = "ACGGTTCAGTACCTGAGCATTCGA";

fn reads() -> Sandbox {
    Sandbox::with_sequences(
        format!(
            ">changed\nGATTACAGGATTAACGTCTGCAAGTCTG\n>twice\n{REPEAT}\n>split\n{UNIQUE}TCGAATGCTCAGGTACTGAACCGT\n>random\nCATGTGTAAATCGCGCTATACCAGATGGTC\n"
        ),
        format!(">one\nNN{UNIQUE}NN{REPEAT}NN{REPEAT}\n>two\nNNNN{OTHER}\n"),
    )
}

/// The lines after the header, with spaces for tabs, and without the mate, the bases and the qualities.
fn records(sam: &str) -> Vec<String> {
    let brief = |line: &str| {
        let columns = Vec::from_iter(line.split('\t'));
        [&columns[..6], &columns[11..]].concat().join(" ")
    };
    sam.lines().filter(|line| !line.starts_with('@')).map(brief).collect()
}

#[test]
fn sam_says_how_sure_each_place_is() {
    let expected = [
        "changed 0 one 3 60 9=1X8=2D10= NM:i:3 AS:i:42 MD:Z:9C8^CA10",
        "twice 0 one 35 0 30= NM:i:0 AS:i:60 MD:Z:30",
        "twice 256 one 67 0 30= NM:i:0 AS:i:60 MD:Z:30",
        "split 0 one 3 60 30=24S NM:i:0 AS:i:60 MD:Z:30 SA:Z:two,5,-,24=30S,60,0;",
        "split 2064 two 5 60 24=30S NM:i:0 AS:i:48 MD:Z:24 SA:Z:one,3,+,30=24S,60,0;",
        "random 4 * 0 0 *",
    ];
    let found =
        |options| records(&reads().output(&format!("search q.fa t.fa --format sam --check {options}")));
    assert_eq!(found(""), expected);
    assert_eq!(found("--min-score 40"), expected);
    let without_secondaries = [&expected[..2], &expected[3..]].concat();
    assert_eq!(found("--top 1"), without_secondaries);
    assert_eq!(found("--min-score 40 --per-target 1"), without_secondaries);
}

#[test]
fn paf_has_the_same_qualities() {
    let paf = reads().output("search q.fa t.fa --format paf");
    let qualities = Vec::from_iter(paf.lines().map(|line| line.split('\t').nth(11).unwrap()));
    assert_eq!(qualities, ["60", "0", "0", "0", "60", "60", "0", "0"]);
}

#[test]
fn a_read_group_is_in_the_header_and_on_every_line() {
    for (given, line, tag) in [
        ("mouse", "@RG\tID:mouse\tSM:mouse\n", "\tRG:Z:mouse"),
        (r"@RG\tID:a\tSM:b\tPL:ONT", "@RG\tID:a\tSM:b\tPL:ONT\n", "\tRG:Z:a"),
    ] {
        let sam = reads().output(&format!("search q.fa t.fa --format sam --read-group {given}"));
        assert!(sam.contains(line), "{sam}");
        assert_eq!(sam.lines().filter(|line| line.ends_with(tag)).count(), 6);
    }
}

#[test]
fn bam_and_gzip_hold_the_same_lines() {
    let sandbox = reads();
    let open = |name| {
        sandbox.output(&format!("search q.fa t.fa -o {name}"));
        File::open(sandbox.path(name)).unwrap()
    };
    for (name, format) in [("reads.sam.gz", "sam"), ("reads.PAF.GZ", "paf"), ("reads.gz", "text")] {
        let mut text = String::new();
        flate2::read::MultiGzDecoder::new(open(name)).read_to_string(&mut text).unwrap();
        assert_eq!(text, sandbox.output(&format!("search q.fa t.fa --format {format}")));
    }

    let (mut bam, mut sam) =
        (noodles_bam::io::Reader::new(open("reads.bam")), noodles_sam::io::Writer::new(Vec::new()));
    let header = bam.read_header().unwrap();
    sam.write_header(&header).unwrap();
    bam.records().for_each(|record| sam.write_alignment_record(&header, &record.unwrap()).unwrap());
    assert_eq!(String::from_utf8(sam.into_inner()).unwrap(), sandbox.output("search q.fa t.fa --format sam"));
}

#[test]
fn the_bam_of_a_failed_run_has_no_end_marker() {
    const END: &[u8] = b"BC\x02\0\x1b\0\x03\0\0\0\0\0\0\0\0\0";
    let sandbox = reads();
    let ends_whole = |queries| {
        sandbox
            .command(&format!("search {queries} t.fa --format bam --memory 1"))
            .output()
            .unwrap()
            .stdout
            .ends_with(END)
    };
    sandbox.write("late.fa", format!(">good\n{UNIQUE}\n").repeat(500) + ">bad\nAC?T\n");
    assert_eq!(["q.fa", "late.fa"].map(ends_whole), [true, false]);
}
