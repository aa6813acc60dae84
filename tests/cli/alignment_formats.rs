//! The exact bytes of each format of `align`.

use crate::sandbox::Sandbox;

/// `read` is `GGG`, the reverse complement of target 3..19 with one base changed, and `G`.
fn reverse_read() -> Sandbox {
    Sandbox::with_sequences(
        "@read first\ngggCTGAACGCAATCCGAUG\n+\nABCDEFGHIJKLMNOPQRST\n",
        ">chr\nAAAATCGGATTACGTTCAGAAAA\n",
    )
}

const LOCAL: &str = "align q.fa t.fa --mode local --strand both";

/// SAM's records, with spaces for tabs.
fn sam_records(sandbox: &Sandbox, options: &str) -> Vec<String> {
    let sam = sandbox.output(&format!("align q.fa t.fa --format sam {options}"));
    sam.lines().filter(|line| !line.starts_with('@')).map(|line| line.replace('\t', " ")).collect()
}

#[test]
fn json_has_ranges_on_the_strands_as_given() {
    let json = reverse_read().output(&format!("{LOCAL} --format json"));
    assert_eq!(
        json.split_once(r#","evalue":"#).unwrap().0,
        "{\"query\":\"read\",\"target\":\"chr\",\"strand\":\"-\",\"score\":27,\"query_start\":3,\"query_end\":19,\
         \"target_start\":3,\"target_end\":19,\"cigar\":\"8=1X7=\""
    );
}

#[test]
fn text_counts_a_reverse_query_down() {
    let expected = [
        "read vs chr: score 27, strand -, query 3..19, target 3..19, identity 15/16 (93.8%), evalue 1.09e-05, bit score 25.6",
        "",
        "query  19 ATCGGATTGCGTTCAG 3",
        "          ||||||||.|||||||",
        "target  3 ATCGGATTACGTTCAG 19",
        "",
    ];
    assert_eq!(reverse_read().output(LOCAL).lines().collect::<Vec<_>>(), expected);
    assert_eq!(
        reverse_read().output(&format!("{LOCAL} --score-only")),
        "read vs chr: score 27, strand -, evalue 1.09e-05, bit score 25.6\n"
    );
}

#[test]
fn text_is_whole_when_no_terminal_reads_it() {
    let letters = "GATTACA".repeat(200);
    let text = Sandbox::with_sequences(&letters, &letters).output("align q.fa t.fa");
    assert_eq!(text.matches('|').count(), letters.len());
    assert!(text.ends_with("target 1380 ATTACAGATTACAGATTACA 1400\n\n"));
}

#[test]
fn paf_has_twelve_columns_and_tags() {
    assert_eq!(
        reverse_read().output(&format!("{LOCAL} --format paf")),
        "read\t20\t3\t19\t-\tchr\t23\t3\t19\t15\t16\t255\tNM:i:1\tAS:i:27\tcg:Z:8=1X7=\n"
    );
}

#[test]
fn blast6_counts_the_target_backwards_on_the_reverse_strand() {
    // The line of `blastn -task blastn -word_size 7`.
    assert_eq!(
        reverse_read().output(&format!("{LOCAL} --format blast6")),
        "read\tchr\t93.750\t16\t1\t0\t4\t19\t19\t4\t1.09e-05\t25.6\n"
    );
}

#[test]
fn blast6_needs_an_e_value() {
    let sandbox = reverse_read();
    sandbox.assert_refused("search q.fa t.fa --format blast6 --match 9", 2, "BLOSUM62");
    for job in ["align q.fa t.fa", "search q.fa t.fa --mode infix", "search q.fa t.fa --mode overlap"] {
        sandbox.assert_refused(&format!("{job} -o hits.blast6"), 2, "PAF");
    }
}

#[test]
fn sam_counts_every_code_as_a_difference() {
    let sandbox = Sandbox::with_sequences(
        ">q
GAYTRCAxGATTACA
",
        ">t
GATTRCAGGMTTACA
",
    );
    assert_eq!(
        sam_records(&sandbox, ""),
        ["q 0 t 1 255 7=1X7= * 0 0 GAYTRCANGATTACA * NM:i:4 AS:i:27 MD:Z:2T1R2G1M5"]
    );
}

#[test]
fn a_gap_character_takes_its_quality_along() {
    let sandbox = Sandbox::with_sequences(
        "@q
GA-T.C
+
123456
",
        ">t
GATC
",
    );
    assert_eq!(sam_records(&sandbox, ""), ["q 0 t 1 255 4= * 0 0 GATC 1246 NM:i:0 AS:i:8 MD:Z:4"]);
}

#[test]
fn sam_turns_bases_qualities_and_clips_round() {
    let sandbox = reverse_read();
    sandbox.output(&format!("{LOCAL} -o out.sam"));
    let sam = sandbox.read("out.sam");
    assert!(sam.starts_with("@HD\tVN:1.6\tSO:unsorted\tGO:query\n@SQ\tSN:chr\tLN:23\n@PG\tID:wavetile\t"));
    assert!(sam.ends_with(
        "\nread\t16\tchr\t4\t255\t1S8=1X7=3S\t*\t0\t0\tCATCGGATTGCGTTCAGCCC\tTSRQPONMLKJIHGFEDCBA\tNM:i:1\tAS:i:27\tMD:Z:8A7\n"
    ));
}

#[test]
fn sam_has_one_primary_line_for_each_query() {
    let sandbox = Sandbox::with_sequences(">a\nacnug\n>b\nNN\n>c\n", ">none\n>x\nAC\n>y\nACNTG\n>z\nACNTG\n");
    assert_eq!(
        sam_records(&sandbox, "--mode local --alphabet dna"),
        [
            "a 256 x 1 255 2=3S * 0 0 ACNTG * NM:i:0 AS:i:4 MD:Z:2",
            "a 0 y 1 255 5= * 0 0 ACNTG * NM:i:1 AS:i:7 MD:Z:2N2",
            "a 256 z 1 255 5= * 0 0 ACNTG * NM:i:1 AS:i:7 MD:Z:2N2",
            "b 4 * 0 0 * * 0 0 NN *",
            "c 4 * 0 0 * * 0 0 * *",
        ]
    );
    assert!(!sandbox.output("align q.fa t.fa --format sam").contains("none"));
}

#[test]
fn sam_escapes_or_refuses_names_that_it_forbids() {
    let sandbox = Sandbox::with_sequences(">@é\nA\n", ">*x(+)\nA\n>*x(+)\na\n");
    assert!(sam_records(&sandbox, "")[0].starts_with("%40%C3%A9 0 %2Ax%28+%29 1 "));
    assert_eq!(sandbox.output("align q.fa t.fa --format sam").matches("@SQ").count(), 1);

    sandbox.write("twice.fa", ">x\nA\n>x\nC\n");
    sandbox.assert_refused(
        "align q.fa twice.fa --format sam",
        1,
        "targets 1 and 2 differ but are both called x",
    );
    sandbox.write("long.fa", format!(">{}\nA\n", "n".repeat(255)));
    sandbox.assert_refused("align long.fa t.fa -o out.sam", 1, "254 characters");
}

#[test]
fn no_format_passes_on_control_characters() {
    let sandbox = Sandbox::with_sequences(b">a\x1b[2J\xff\xc2\x85\nGATTACA\n", ">t\nGATTACA\n");
    for format in ["text", "json", "paf", "sam", "blast6", "bed"] {
        let output = sandbox.output(&format!("search q.fa t.fa --format {format}"));
        assert!(output.contains("x1b[2J"), "{output}");
        assert!(!output.contains(|c: char| c.is_control() && c != '\t' && c != '\n'), "{output:?}");
    }
    sandbox.write("escape.txt", "a\x1b[2J");
    assert!(sandbox.output("align escape.txt escape.txt --alphabet text").contains(" a?[2J "));
}

#[test]
fn no_table_hands_a_spreadsheet_a_formula() {
    let sandbox = Sandbox::with_sequences(">=1+1\nGATTACA\n", ">\"@x\"\nGATTACA\n");
    assert!(sandbox.output("search q.fa t.fa --format blast6").starts_with("'=1+1\t'\"@x\"\t"));
    sandbox.assert_refused("align q.fa t.fa -o hits.csv", 2, "--format blast6");
    for output in ["-o hits.cram", "-o hits.paf.XZ", "--format sam -o hits.sam.zst"] {
        sandbox.assert_refused(&format!("align q.fa t.fa {output}"), 2, "only as .gz or .bam");
    }

    sandbox.write("x.csv", "-1,0,0\n-A1,5,5\n");
    let listing = sandbox.output("dtw x.csv x.csv --all-pairs --label-column 0");
    assert!(listing.ends_with("\t-1\t-1\n1\t1\t0.0\t'-A1\t'-A1\n"), "{listing}");
}
