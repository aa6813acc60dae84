//! The options of `align`.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

fn pair(query: &str, target: &str) -> Sandbox {
    Sandbox::with_sequences(format!(">q\n{query}\n"), format!(">t\n{target}\n"))
}

/// Some fields of each hit, joined by spaces.
fn fields(hits: &[Value], names: &[&str]) -> Vec<String> {
    let text = |value: &Value| value.as_str().map_or(value.to_string(), str::to_owned);
    hits.iter().map(|hit| names.iter().map(|&name| text(&hit[name])).collect::<Vec<_>>().join(" ")).collect()
}

#[test]
fn options_reach_the_aligner() {
    let edit_distance = "--alphabet text --match 0 --mismatch -1 --gap-open 0 --gap-extend 1";
    for (query, target, options, expected) in [
        ("gauuaca", "GATTACA", "", "14 + 0 7="),
        ("GGTCACACATTG", "GGTCACACACATTG", "", "15 + 0 3=2D9="),
        ("GGTCACACATTG", "GGTCACACACATTG", "--gap-open 1", "19 + 0 3=2D9="),
        ("GGTCACACATTG", "GGTCACACACATTG", "--gap-extend 1", "17 + 0 3=2D9="),
        ("TGCATG", "CCCTGCATGAA", "--mode infix", "12 + 3 6="),
        ("ATGCATG", "CCCTGCATGAA", "--mode local", "12 + 3 6="),
        ("AAAA", "CCCCC", "--mode overlap", "0 + 0 "),
        ("TGTAATC", "GATTACA", "--mode local", "4 + 1 2="),
        ("TGTAATC", "GATTACA", "--strand reverse", "14 - 0 7="),
        ("TGTAATC", "GATTACA", "--strand both", "14 - 0 7="),
        ("GATC", "GATC", "--strand both", "8 + 0 4="),
        ("GANC", "GANC", "", "5 + 0 4="),
        ("GATC", "GATC", "--matrix ednafull", "20 + 0 4="),
        ("GATC", "GATC", "--alphabet protein", "24 + 0 4="),
        ("MKUW*", "MKCW*", "", "20 + 0 2=1X2="),
        ("MKW", "MKW", "--match 7", "21 + 0 3="),
        ("Kitten", "kitten", edit_distance, "-1 + 0 1X5="),
    ] {
        let hits = pair(query, target).json(&format!("align q.fa t.fa --check {options}"));
        assert_eq!(
            fields(&hits, &["score", "strand", "target_start", "cigar"]),
            [expected],
            "{query} {options}"
        );
    }
}

#[test]
fn a_score_alone_has_no_positions() {
    let hits = pair("GATTACA", "GATCACA").json("align q.fa t.fa --score-only --check");
    assert_eq!(hits, [json!({ "query": "q", "target": "t", "strand": "+", "score": 9 })]);
}

#[test]
fn many_records_go_query_by_query_or_in_pairs() {
    let sandbox = Sandbox::with_sequences(">a\nAA\n>b\nCC\n", ">x\nAA\n>y\nAC\n");
    let run = |arguments| fields(&sandbox.json(arguments), &["query", "target", "score"]);
    assert_eq!(run("align q.fa t.fa"), ["a x 4", "a y -1", "b x -6", "b y -1"]);
    assert_eq!(run("align q.fa t.fa --paired"), ["a x 4", "b y -1"]);

    sandbox.write("one.fa", ">z\nA\n");
    sandbox.assert_refused("align q.fa one.fa --paired", 1, "q.fa has 2 and one.fa has 1");
    sandbox.assert_refused("align one.fa t.fa --paired -o out.sam", 1, "one.fa has 1 and t.fa has 2");
}

#[test]
fn pairs_stay_in_step_across_batches_of_queries() {
    let records = |count: usize| (0..count).map(|n| format!(">{n:x<600}\nA\n")).collect::<String>();
    let targets: String = (0..1200).map(|n| format!(">{n}\nA\n")).collect();
    let hits = Sandbox::with_sequences(records(1200), targets)
        .json("align q.fa t.fa --paired --score-only --memory 4M");
    assert_eq!(hits.len(), 1200);
    for hit in hits {
        assert_eq!(hit["query"].as_str().unwrap().split('x').next(), hit["target"].as_str());
    }
}

#[test]
fn a_matrix_file_settles_scores_and_alphabet() {
    let sandbox = pair("0110", "0100");
    sandbox.write("bits", "\u{feff}# rows are the query\r\n   0  1\r\n0  3 -9\r\n1 -1  4\r\n");
    assert_eq!(sandbox.json("align q.fa t.fa --matrix bits")[0]["score"], 9);
    sandbox.assert_refused("align q.fa t.fa --matrix bits --alphabet dna", 2, "--alphabet contradicts");

    sandbox.write("bits", "# saved with CR\r  0 1\r0 3 -9\r1 -1 4\r");
    assert_eq!(sandbox.json("align q.fa t.fa --matrix bits")[0]["score"], 9);

    sandbox.write("broken", "  0 1\n0 3 x\n");
    sandbox.assert_refused("align q.fa t.fa --matrix broken", 1, "matrix broken: line 2, field 3");
    sandbox.assert_refused("align q.fa t.fa --matrix BLOSUM63", 1, "BLOSUM62");
}

#[test]
fn dna_with_codes_or_masks_is_dna() {
    let template = "TTGTGCCAGCAGCCGCGGTAATACGG";
    for (query, expected) in [
        ("GTGYCAGCMGCCGCGGTAA", "38 2 19="),
        ("GTGRCAGCMGCCGCGGTAA", "33 2 3=1X15="),
        ("GTGCCAXXXXxxnnGGTAA", "14 2 6=8X5="),
        ("KYKSMRSYWGCCGCRRYAA", "38 2 19="),
    ] {
        for command in ["align", "search"] {
            let hits = pair(query, template).json(&format!("{command} q.fa t.fa --mode infix --check"));
            assert_eq!(fields(&hits, &["score", "target_start", "cigar"]), [expected], "{command} {query}");
        }
    }
}

#[test]
fn letters_that_could_be_either_take_the_other_side_s_alphabet() {
    let score = |target| pair("GAVSTA", target).json("align q.fa t.fa --mode infix")[0]["score"].clone();
    assert_eq!([score("LLGAVSTALL"), score("TTGACCTATT")], [27, 12]);
    pair("GAVSTA", "GAVSTA").assert_refused("align q.fa t.fa", 2, "--alphabet dna or --alphabet protein");
}

#[test]
fn dna_against_protein_is_never_scored_as_it_is() {
    let (gene, protein) = ("ATGAAAACCGCGTATATTGCGAAACAGCGCCAGATTAGCTTT", "MKTAYIAKQRQISF");
    let sandbox = pair(gene, protein);
    for options in ["", "--matrix PAM30"] {
        sandbox.assert_refused(
            &format!("align q.fa t.fa {options}"),
            2,
            "q.fa looks like DNA and t.fa like protein",
        );
        let frame = |more| sandbox.json(&format!("search q.fa t.fa {options} {more}"))[0]["frame"].as_i64();
        assert_eq!(["", "--alphabet protein"].map(frame), [Some(1), None]);
    }
    sandbox.assert_refused("align t.fa q.fa", 2, "t.fa looks like protein and q.fa like DNA");

    sandbox.write("both.fa", format!(">p\n{protein}\n>g\n{gene}\n"));
    sandbox.assert_refused("search both.fa t.fa", 1, "record 2 (g): it is DNA among proteins");
}

#[test]
fn a_far_better_reverse_strand_is_pointed_out() {
    let (forward, reverse) = ("GGGATCGGATTACGTTCAGCCATTGACC", "GGTCAATGGCTGAACGTAATCCGATCCC");
    let notes = |query, options| pair(query, forward).run(&format!("align q.fa t.fa {options}"), b"", 0).1;
    for options in ["", "--paired", "--mode local --score-only"] {
        assert!(notes(reverse, options).contains("q fits t far better on the reverse strand"), "{options}");
        assert_eq!(notes(forward, options), "");
    }
    for options in ["--strand forward", "--strand both", "--alphabet protein", "--quiet"] {
        assert_eq!(notes(reverse, options), "", "{options}");
    }
}

#[test]
fn a_reward_for_mismatches_needs_its_sign() {
    let sandbox = pair("GATC", "GATG");
    sandbox.assert_refused("align q.fa t.fa --mismatch 3", 2, "a penalty is -3");
    assert_eq!(sandbox.json("align q.fa t.fa --mismatch +1")[0]["score"], 7);
}

#[test]
fn senseless_options_are_bad_usage() {
    let sandbox = pair("MKW", "MKW");
    for (options, message) in [
        ("--strand both", "--strand needs DNA"),
        ("--format sam", "SAM holds only DNA"),
        ("--format paf --score-only", "need positions"),
        ("--gap-open -5", "without a minus sign"),
        ("--matrix PAM30 --match 1", "cannot be used with"),
        ("--plot a.png --score-only", "cannot be used with"),
        ("--plot a.svg", "PNG"),
        ("--plot a.png -o a.png", "a file each"),
    ] {
        sandbox.assert_refused(&format!("align q.fa t.fa {options}"), 2, message);
    }
}

#[test]
fn scores_beyond_32_bits_are_refused() {
    pair("GATC", "GATC").assert_refused("align q.fa t.fa --match 1000000000", 1, "32 bits");
}

#[test]
fn one_pair_can_be_plotted() {
    let sandbox = pair("GGTCACACATTG", "GGTCACACACATTG");
    assert_eq!(sandbox.json("align q.fa t.fa --plot a.png")[0]["score"], 15);
    assert!(std::fs::read(sandbox.path("a.png")).unwrap().starts_with(b"\x89PNG"));

    sandbox.write("two.fa", ">a\nA\n>b\nC\n");
    sandbox.assert_refused("align two.fa t.fa --plot b.png", 2, "one record");
}

#[test]
fn edit_gives_the_distance() {
    for (query, target, arguments, expected) in [
        ("kitten", "sitting", "align q.fa t.fa --edit", "3 -3"),
        ("GANTACA", "GANTRCA", "align q.fa t.fa --edit --score-only", "0 0"),
        ("GATTACA", "CCGATACACC", "align q.fa t.fa --edit --mode infix", "1 -1"),
        ("TGTAATC", "CCGATACACC", "search q.fa t.fa --edit", "1 -1"),
    ] {
        let hits = pair(query, target).json(&format!("{arguments} --check"));
        assert_eq!(fields(&hits, &["distance", "score"]), [expected], "{arguments}");
    }
    let sandbox = pair("GATTACA", "GATACA");
    assert!(sandbox.output("align q.fa t.fa --edit").starts_with("q vs t: distance 1, "));
    assert_eq!(sandbox.json("align q.fa t.fa")[0].get("distance"), None);
    sandbox.assert_refused("align q.fa t.fa --edit --mode local", 2, "--mode global or infix");
    sandbox.assert_refused("align q.fa t.fa --edit --gap-open 2", 2, "--gap-open");
}

#[test]
fn every_cell_changes_only_the_cells_computed() {
    let data = concat!(env!("CARGO_MANIFEST_DIR"), "/data/");
    let [query, target] =
        ["variant.fa", "ancestor.fa"].map(|name| std::fs::read(format!("{data}{name}")).unwrap());
    let sandbox = Sandbox::with_sequences(query, target);
    let [(skipping, few), (whole, all)] = ["", "--every-cell"].map(|option| {
        let (hits, errors) =
            sandbox.run(&format!("align q.fa t.fa --format paf --stats --backend cpu {option}"), b"", 0);
        let stats: Value = serde_json::from_str(errors.lines().last().unwrap()).unwrap();
        (hits, stats["computed_cells"].as_f64().unwrap() / stats["cells"].as_f64().unwrap())
    });
    assert_eq!((skipping, all), (whole, 1.0));
    assert!(few < 0.2, "{few}");
}
