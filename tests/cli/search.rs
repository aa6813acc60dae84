//! `search`, and the streaming and sharding that it shares with `align`.

use serde_json::Value;

use crate::sandbox::{Sandbox, gzip};

/// `count` records of mixed lengths from 0 up, which are the stretches of one long sequence.
fn records(prefix: &str, count: usize) -> String {
    let letter = |place: usize| char::from(b"ACGT"[(place * place / 7 + place / 3) % 4]);
    let record =
        |n: usize| format!(">{prefix}{n}\n{}\n", (n..n + n * 7 % 23).map(letter).collect::<String>());
    (0..count).map(record).collect()
}

fn small() -> Sandbox {
    Sandbox::with_sequences(
        ">q\nGATTACA\n>none\n",
        ">a\nCCCC\n>twin\nTTGATT\n>empty\n>twin\nGATTC\n>b\nAGATTACAT\n",
    )
}

#[test]
fn hits_are_ranked_with_ties_in_database_order() {
    let ranked = |options: &str| -> Vec<String> {
        let hits = small().json(&format!("search q.fa t.fa --check {options}"));
        let fields =
            |hit: &Value| ["query", "rank", "target", "score", "target_end"].map(|key| hit[key].to_string());
        hits.iter().map(|hit| fields(hit).join(" ").replace('"', "")).collect()
    };
    assert_eq!(
        ranked("--top 3"),
        ["q 1 b 14 8", "q 2 twin 8 6", "q 3 twin 8 4", "none 1 a 0 0", "none 2 twin 0 0", "none 3 empty 0 0"]
    );
    assert_eq!(ranked("--top 1 --score-only --mode global"), ["q 1 b 0 null", "none 1 empty 0 null"]);
    assert_eq!(ranked("--top 18446744073709551615").len(), 10);
}

#[test]
fn dna_is_searched_on_both_strands() {
    let sandbox = Sandbox::with_sequences(">q\nCTGAACGTAATCCGAT\n", ">t\nGGGATCGGATTACGTTCAGGG\n");
    let best = |options| {
        let hit = &sandbox.json(&format!("search q.fa t.fa {options}"))[0];
        format!("{} {}", hit["strand"].as_str().unwrap(), hit["score"])
    };
    assert_eq!(["", "--matrix EDNAFULL", "--strand forward"].map(best), ["- 32", "- 80", "+ 9"]);
}

#[test]
fn what_cannot_be_searched_is_refused() {
    let sandbox = small();
    sandbox.write("nothing.fa", "");
    sandbox.write("late.fa", records("t", 200) + ">bad\nAC?T\n");
    for (arguments, code, message) in [
        ("q.fa nothing.fa", 1, "nothing.fa: there is no sequence in it"),
        ("nothing.fa t.fa", 1, "nothing.fa: there is no sequence in it"),
        ("q.fa late.fa --memory 1", 1, "late.fa: record 201 (bad): position 3 is '?'"),
        ("q.fa t.fa --format sam --memory 1", 1, "targets 2 and 4 differ but are both called twin"),
        ("q.fa t.fa --match 1000000000", 1, "q against b: a local alignment"),
        ("q.fa t.fa --top 0", 2, "--top"),
        ("q.fa t.fa --shard 0/4", 2, "I from 1 to N"),
        ("q.fa t.fa --shard 5/4", 2, "I from 1 to N"),
        ("q.fa t.fa --score-only --format paf", 2, "need positions"),
    ] {
        sandbox.assert_refused(&format!("search {arguments}"), code, message);
    }
}

#[test]
fn e_values_grow_with_the_whole_database() {
    let e_value = |copies: usize| -> f64 {
        let database = format!(">hit\nGATTACAGATTACA\n{}", ">other\nCCCCCCCCCCCCCC\n".repeat(copies - 1));
        let sandbox = Sandbox::with_sequences(">q\nGATTACAGATTACA\n", database);
        let line = sandbox.output("search q.fa t.fa --top 1 --format blast6 --memory 1");
        line.split('\t').nth(10).unwrap().parse().unwrap()
    };
    // From `blastn -task blastn`.
    assert_eq!([1, 100].map(e_value), [1.48e-6, 5.04e-5]);
}

#[test]
fn streaming_changes_no_result() {
    let (few, many) = (records("few", 4), records("many", 90));
    let sandbox = Sandbox::with_sequences(&few, gzip(&many));
    for job in [
        "search q.fa t.fa --format sam",
        "search t.fa q.fa --format paf",
        "search t.fa t.fa --format blast6 --top 2",
        "align q.fa t.fa --format json",
        "align q.fa t.fa --format sam",
        "align t.fa q.fa --format json --score-only",
        "align t.fa t.fa --format paf --paired",
    ] {
        let whole = sandbox.output(job);
        assert!(whole.lines().count() > 10, "{job}");
        assert_eq!(sandbox.output(&format!("{job} --memory 1")), whole, "{job}");
        if let Some((before, after)) = job.rsplit_once("t.fa") {
            assert_eq!(
                sandbox.run(&format!("{before}-{after} --memory 1"), many.as_bytes(), 0).0,
                whole,
                "{job}"
            );
        }
    }
}

#[test]
fn shards_together_are_the_whole_job() {
    let sandbox = Sandbox::with_sequences(records("q", 40), records("t", 40));
    for job in ["search q.fa t.fa", "align q.fa t.fa", "align q.fa t.fa --paired --memory 1"] {
        let lines = |shard: &str| sandbox.output(&format!("{job} --format json {shard}"));
        let shards = [1, 2, 3].map(|number| lines(&format!("--shard {number}/3")));
        assert!(shards[1].starts_with(r#"{"query":"q1","#), "{job}");
        let (whole, mut together) =
            (lines(""), shards.iter().flat_map(|shard| shard.lines()).collect::<Vec<_>>());
        let mut whole: Vec<_> = whole.lines().collect();
        whole.sort_unstable();
        together.sort_unstable();
        assert_eq!(together, whole, "{job}");
    }
}

#[test]
fn a_shard_without_queries_has_only_its_header() {
    let sandbox = Sandbox::with_sequences(">q\nA\n", ">t\nAC\n");
    for command in ["search", "align"] {
        assert_eq!(sandbox.output(&format!("{command} q.fa t.fa --shard 2/2")), "");
        let sam = sandbox.output(&format!("{command} q.fa t.fa --shard 2/2 --format sam"));
        assert!(sam.contains("@SQ\tSN:t\tLN:2\n") && sam.lines().count() == 3, "{sam}");
    }
}

#[test]
fn streams_of_unequal_length_cannot_be_paired() {
    let sandbox = Sandbox::with_sequences(records("q", 200), records("t", 101));
    sandbox.assert_refused("align q.fa t.fa --paired --memory 1 -o out", 1, "q.fa has 200 and t.fa has 101");
    sandbox.assert_refused(
        "align t.fa q.fa --paired --memory 1 --shard 2/2 -o out",
        1,
        "t.fa has 101 and q.fa has 200",
    );
}
