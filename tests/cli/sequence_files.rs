//! Sequence files as people save them.

use std::io::Write;

use flate2::{Compression, GzBuilder};

use crate::sandbox::{Sandbox, gzip};

const CLEAN: &str = ">a one\nGATT\nACA\n>b two\nTTACAG\n";
const TARGET: &str = ">t\nGATTACAG\n";

fn utf16(text: &str, bytes_of: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(bytes_of).collect()
}

/// A block of bgzip. An empty one is its end marker.
fn bgzf_block(text: &str) -> Vec<u8> {
    let mut encoder = GzBuilder::new().extra(b"BC\x02\0\0\0").write(Vec::new(), Compression::default());
    encoder.write_all(text.as_bytes()).unwrap();
    let mut block = encoder.finish().unwrap();
    block[16] = u8::try_from(block.len() - 1).unwrap();
    block
}

#[test]
fn every_form_reads_like_the_clean_file() {
    let sandbox = Sandbox::with_sequences(CLEAN, TARGET);
    let expected = sandbox.output("align q.fa t.fa --format paf");
    assert_eq!(expected.lines().count(), 2);
    let forms: [(&str, Vec<u8>); _] = [
        ("CRLF", CLEAN.replace('\n', "\r\n").into()),
        ("CR", CLEAN.replace('\n', "\r").into()),
        ("no last line end", CLEAN.trim_end().into()),
        ("blank lines", format!("\n{}", CLEAN.replace('\n', " \n\t\n")).into()),
        ("spaces and lower case", CLEAN.replace("TT", " t\tt ").into()),
        ("gaps", CLEAN.replace("TT", "-T..T").into()),
        ("comments", format!("# made today\n{};end", CLEAN.replace('\n', "\n; a remark\n")).into()),
        ("UTF-8 mark", format!("\u{feff}{CLEAN}").into()),
        ("UTF-16LE", utf16(CLEAN, u16::to_le_bytes)),
        ("UTF-16BE", utf16(CLEAN, u16::to_be_bytes)),
        ("gzip", gzip(CLEAN)),
        ("gzip members", [gzip(&CLEAN[..9]), gzip(""), gzip(&CLEAN[9..])].concat()),
        ("bgzip", [&CLEAN[..9], "", &CLEAN[9..], ""].map(bgzf_block).concat()),
        ("gzip of UTF-16", gzip(utf16(CLEAN, u16::to_le_bytes))),
        ("wrapped FASTQ", "@a one\nGATT\nACA\n+\nIIII\n@II\n@b\nTTACAG\n+b\n+IIIII\n".into()),
    ];
    for (form, bytes) in forms {
        sandbox.write("saved", &bytes);
        assert_eq!(sandbox.output("align saved t.fa --format paf"), expected, "{form}");
        assert_eq!(sandbox.run("align - t.fa --format paf", &bytes, 0).0, expected, "{form}, piped");
    }
}

#[test]
fn bare_letters_are_named_after_their_file() {
    let sandbox = Sandbox::new();
    sandbox.write("gene.txt.gz", gzip("GATT\nACA\n"));
    let (output, _) = sandbox.run("align gene.txt.gz - --score-only", b"GATTACA", 0);
    assert_eq!(output, "gene vs stdin: score 14, strand +\n");
}

#[test]
fn text_keeps_bytes_that_are_not_utf8() {
    for mark in [&b""[..], b"\xef\xbb\xbf"] {
        let sandbox = Sandbox::with_sequences([mark, b"caf\xe9\xfe"].concat(), b"caf\xe8\xfe");
        assert_eq!(sandbox.json("align q.fa t.fa --alphabet text")[0]["cigar"], "3=1X1=");
    }
}

#[test]
fn text_keeps_gap_and_comment_characters() {
    let sandbox = Sandbox::with_sequences("#a-b.\n;c", "#a-b.\n;d");
    assert_eq!(sandbox.json("align q.fa t.fa --alphabet text")[0]["cigar"], "6=1X");
}

#[test]
fn faults_name_file_record_and_position() {
    let packed = gzip(CLEAN);
    let mut damaged = packed.clone();
    damaged[packed.len() - 6] ^= 1;
    let faults: [(Vec<u8>, &str); _] = [
        (CLEAN.replace("TTACAG", "TT A\nC\u{200b}AG").into(), "bad: record 2 (b): position 5 is U+200B"),
        (b">a\nGATT\xa0ACA".into(), "bad: record 1 (a): position 5 is the byte 0xA0"),
        (b">a\nGA-T;ACA".into(), "position 5 is ';', which the DNA scoring lacks; a comment needs a line"),
        (b">a\n>b\n--\n".into(), "bad: there is no sequence in it: every record is empty"),
        (bgzf_block(CLEAN), "the bgzip data is cut off: its end marker is missing"),
        (b"@a\nGATT\n+\nII".into(), "bad: record 1 (a): the record is cut off after quality 2 of 4"),
        (packed[..packed.len() - 4].into(), "bad: record 2 (b): after letter 6: the gzip data is cut off"),
        (damaged, "the gzip data is damaged"),
        (b"\xfd7zXZ\0\0".into(), "only gzip is unpacked"),
        (Vec::new(), "bad: there is no sequence in it"),
    ];
    let sandbox = Sandbox::with_sequences(CLEAN, TARGET);
    for (bytes, message) in faults {
        sandbox.write("bad", bytes);
        sandbox.assert_refused("align bad t.fa --alphabet dna", 1, message);
        sandbox.assert_refused("align q.fa bad --alphabet dna -o out.sam", 1, message);
    }
    sandbox.assert_refused("align absent.fa t.fa", 1, "cannot read absent.fa");
    sandbox.assert_refused("align . t.fa", 1, "cannot read .");
}

#[test]
fn standard_input_is_one_input_only() {
    let (_, errors) = Sandbox::new().run("align - -", b"GATTACA", 2);
    assert!(errors.contains("only one input can be `-`"), "{errors}");
}
