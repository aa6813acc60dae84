//! Thresholds, every hit in a target, presets and translated search.

use serde_json::Value;

use crate::sandbox::Sandbox;

const PROBE: &str = "GATTACAGGCTTAACGTCCA";

/// In `a`, the probe at 5, with a mismatch at 35, and on the other strand at 65. In `b`, its first 12 letters.
fn copies() -> Sandbox {
    let filler = "CCCCCCCCCC";
    Sandbox::with_sequences(
        format!(">probe\n{PROBE}\n"),
        format!(
            ">b\nGATTACAGGCTT\n>a\nCCCCC{PROBE}{filler}GATTACAGGGTTAACGTCCA{filler}TGGACGTTAAGCCTGTAATCCC\n"
        ),
    )
}

fn fields(sandbox: &Sandbox, job: &str, keys: &[&str]) -> Vec<String> {
    let line =
        |hit: &Value| Vec::from_iter(keys.iter().map(|&key| hit[key].to_string())).join(" ").replace('"', "");
    sandbox.json(&format!("{job} --check")).iter().map(line).collect()
}

#[test]
fn each_threshold_reports_every_hit_that_passes() {
    let (first, second, third, short) = ("a + 5", "a - 65", "a + 35", "b + 0");
    for (options, expected) in [
        ("", &[first, short][..]),
        ("--min-score 24", &[first, second, third, short]),
        ("--min-score 25", &[first, second, third]),
        ("--min-score 24 --top 2", &[first, second]),
        ("--min-score 24 --per-target 1", &[first, short]),
        ("--evalue 1e-5", &[first, second, third]),
        ("--min-coverage 0.9", &[first, second, third]),
        ("--min-coverage 60% --min-identity 96", &[first, second, short]),
        ("--min-coverage 1 --min-identity 0.95", &[first, second, third]),
        ("--max-edits 0", &[first, second]),
        ("--max-edits 1 --strand forward", &[first, third]),
    ] {
        let found =
            fields(&copies(), &format!("search q.fa t.fa {options}"), &["target", "strand", "target_start"]);
        assert_eq!(found, expected, "{options}");
    }
}

#[test]
fn align_keeps_the_order_of_its_targets() {
    let keys = ["target", "score", "target_start", "rank"];
    let job = "align q.fa t.fa --mode local --min-score 24";
    assert_eq!(fields(&copies(), job, &keys), ["b 24 0 null", "a 40 5 null", "a 35 35 null"]);
    assert_eq!(
        fields(&copies(), "align q.fa t.fa --max-edits 1 --score-only", &keys),
        ["a 0 null null", "a -1 null null"]
    );
    let paired = "align --query CCCC --query GGCT t.fa --paired --max-edits 0";
    assert_eq!(fields(&copies(), paired, &["query", "target", "target_start"]), ["GGCT a 12"]);
}

#[test]
fn a_typed_primer_gives_its_sites_as_bed() {
    let sandbox = Sandbox::with_sequences("", ">chr\nTTGANTCTTGACTCTTTTGAGTCANNNNNNN\n");
    sandbox.output("search --query GANTC t.fa --max-edits 0 --strand forward -o sites.bed");
    assert_eq!(sandbox.read("sites.bed"), "chr\t9\t14\tGANTC\t0\t+\nchr\t18\t23\tGANTC\t0\t+\n");
    assert_eq!(
        sandbox.output("search --query TGACTA t.fa --max-edits 1 --top 2 --format bed").lines().last(),
        Some("chr\t18\t24\tTGACTA\t1\t-")
    );
}

#[test]
fn hits_beyond_memory_come_in_the_same_order() {
    let letter = |place: usize| char::from(b"ACGT"[(place * place / 7 + place / 3) % 4]);
    let target = String::from_iter((0..30_000).map(letter));
    let sandbox = Sandbox::with_sequences(
        ">x\nACGT\n>y\nTTAG\n",
        format!(">one\n{target}\n>two\n{}\n", &target[..9000]),
    );
    for format in ["json", "sam"] {
        let job = format!("search q.fa t.fa --max-edits 1 --format {format}");
        let in_memory = sandbox.output(&format!("{job} --top 1000000"));
        assert!(in_memory.lines().count() > 5000);
        assert!(sandbox.output(&format!("{job} --memory 1")) == in_memory, "{format}");
    }
    let mut command = sandbox.command("search q.fa t.fa --max-edits 1 --memory 1 -o hits.bed");
    command.env("TMPDIR", sandbox.path("lost")).env("TMP", sandbox.path("lost"));
    sandbox.assert_fails(command, 1, "set TMPDIR");
}

#[test]
fn an_e_value_counts_the_whole_database_however_it_comes() {
    let database = format!(">hit\nGATTACAGATTACA\n{}", ">other\nCCCCCCCCCCCCCC\n".repeat(99));
    let sandbox = Sandbox::with_sequences(">q\nGATTACAGATTACA\n", &database);
    for (source, evalue, hits) in
        [("t.fa", "5.1e-5", 1), ("t.fa", "5e-5", 0), ("-", "5.1e-5", 1), ("-", "5e-5", 0)]
    {
        let job = format!("search q.fa {source} --evalue {evalue} --memory 1 --format json");
        let output = sandbox.run(&job, if source == "-" { database.as_bytes() } else { b"" }, 0).0;
        assert_eq!(output.lines().count(), hits, "{job}");
    }
    // From `blastn -task blastn`.
    let hit = &sandbox.json("search q.fa t.fa --top 1")[0];
    assert_eq!(
        format!("{:.2e} {:.1}", hit["evalue"].as_f64().unwrap(), hit["bit_score"].as_f64().unwrap()),
        "5.04e-5 26.5"
    );
    assert_eq!(sandbox.json("search q.fa t.fa --top 1 --mode infix")[0]["evalue"], Value::Null);

    let lines =
        |options| sandbox.output(&format!("search q.fa t.fa --format blast6 {options}")).lines().count();
    assert_eq!([lines(""), lines("--evalue 1e9 --top 10"), lines("--min-score 2 --top 10")], [1, 10, 10]);
}

#[test]
fn a_note_says_when_top_cuts_a_significant_hit() {
    let notes = |options| copies().run(&format!("search q.fa t.fa {options}"), b"", 0).1;
    assert!(notes("--top 1").contains("--top 1 left out significant hits of 1 query; --evalue 1e-3"));
    assert_eq!([notes("--top 2"), notes("--top 1 --min-score 20")], ["", ""]);
}

#[test]
fn a_preset_is_the_options_that_its_help_shows() {
    let sandbox = copies();
    let help = sandbox.output("search --help").split_whitespace().collect::<Vec<_>>().join(" ");
    for preset in ["short-reads", "long-reads", "assembly"] {
        let (_, rest) = help.split_once(&format!("- {preset}: ")).unwrap();
        let options = Vec::from_iter(rest.split(' ').take(12)).join(" ");
        for command in ["search", "align"] {
            let output = |options: &str| sandbox.output(&format!("{command} q.fa t.fa {options}"));
            assert_eq!(output(&format!("--preset {preset}")), output(&options));
            assert_ne!(output(&options), output(""));
        }
    }
    assert_eq!(
        fields(&sandbox, "search q.fa t.fa --preset long-reads --match 3 --top 1", &["score"]),
        ["60"]
    );
}

#[test]
fn two_pieces_make_a_long_gap_cheaper() {
    let sandbox = Sandbox::with_sequences(format!("{PROBE}{}{PROBE}", "C".repeat(40)), PROBE.repeat(2));
    assert_eq!(
        fields(&sandbox, "align q.fa t.fa --gap-open 4,24 --gap-extend 2,1", &["score", "cigar"]),
        ["16 20=40I20="]
    );
}

/// `gene` is CC, the reverse complement of the protein's codons, and C.
fn gene_and_protein() -> Sandbox {
    Sandbox::with_sequences(">gene\nCCATCTTCTTTAAAATACGGGCAATGTCACATC\n", ">protein\nEEMWHCPYFKEDLL\n")
}

#[test]
fn dna_against_protein_is_translated_either_way_round() {
    let sandbox = gene_and_protein();
    let keys =
        ["score", "frame", "strand", "query_start", "query_end", "target_start", "target_end", "cigar"];
    assert_eq!(fields(&sandbox, "search q.fa t.fa", &keys), ["54 -2 - 2 32 2 12 1=1X8="]);
    assert_eq!(fields(&sandbox, "search t.fa q.fa --genetic-code 2", &keys), ["69 -2 - 2 12 2 32 10="]);
    let columns = |job| Vec::from_iter(sandbox.output(job).split('\t').skip(6).take(4)).join(" ");
    assert_eq!(
        ["search q.fa t.fa --format blast6", "search t.fa q.fa --format blast6"].map(columns),
        ["32 3 3 12", "3 12 32 3"]
    );
    let text = sandbox.output("search q.fa t.fa --matrix BLOSUM62");
    assert!(
        text.ends_with("\nquery  32 M*HCPYFKED 2\n          |.||||||||\ntarget  2 MWHCPYFKED 12\n\n"),
        "{text}"
    );
}

#[test]
fn bad_combinations_name_their_remedy() {
    let sandbox = copies();
    sandbox.write("p.fa", ">protein\nEEMWHCPYFKEDLL\n");
    for (job, message) in [
        ("search q.fa t.fa --per-target 2", "--min-score"),
        ("search q.fa t.fa --max-edits 1 --mode local", "--max-edits needs --mode global or infix"),
        ("search q.fa t.fa --max-edits 1 --match 3", "cannot be used with"),
        ("search q.fa t.fa --max-edits 1 --evalue 1", "cannot be used with"),
        ("search q.fa t.fa --evalue 1 --mode infix", "use --mode local, or --min-score"),
        ("search q.fa t.fa --evalue 1 --match 9", "use --min-score in place of --evalue"),
        ("search q.fa t.fa --evalue=-1", "not negative"),
        ("search q.fa t.fa --min-identity 101", "a percentage up to 100"),
        ("search q.fa t.fa --gap-open 4,24", "two each"),
        ("search q.fa t.fa --gap-open 4,24,44 --gap-extend 2,1", "or two with a comma"),
        ("search q.fa t.fa --query ACGT", "cannot be used with"),
        ("search t.fa --query q.fa", "give it without --query"),
        ("search q.fa t.fa --read-group x", "give --format sam"),
        ("search q.fa t.fa --read-group @RG\\tSM:x -o x.sam", "a line with an ID"),
        ("search q.fa t.fa --format paf -o x.bam", "leave out --format"),
        ("search q.fa t.fa --genetic-code 11", "look like one kind; leave it out"),
        ("search q.fa p.fa --genetic-code 7", "NCBI's are 1, 2,"),
        ("search q.fa p.fa --format sam", "try --format blast6"),
        ("search q.fa p.fa --strand forward", "leave out --strand"),
        ("search p.fa p.fa --preset assembly", "--preset is for DNA"),
        ("search --query GAGAGTGAGAGAGT p.fa", "give --genetic-code 1"),
        ("search --query GTGICAGCIG t.fa", "give --genetic-code 1"),
        ("align q.fa p.fa", "`wavetile search` translates"),
        ("align q.fa t.fa --min-score 1 --plot x.png", "cannot be used with"),
    ] {
        sandbox.assert_refused(job, 2, message);
    }
    sandbox.assert_refused(
        "search --query ACGT?ACGT t.fa",
        1,
        "--query: record 1 (ACGT?ACGT): position 5 is '?'",
    );
}
