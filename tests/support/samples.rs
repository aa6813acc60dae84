//! The sample files of `data/`, which `data/README.md` describes.

use wavetile::reverse_complement;

use super::random::{AMINO_ACIDS, BASES, Random};

/// Each file's name and contents.
pub fn samples() -> Vec<(&'static str, String)> {
    let mut random = Random::new(1);
    let ancestor = random.letters(BASES, 20_000);
    let variant = random.mutated(&[&ancestor[..8_000], &ancestor[9_500..]].concat(), BASES, 0.04);
    let reads = (1..=6).map(|number| read(&mut random, &ancestor, number)).collect();
    let (queries, database) = proteins(&mut random);
    vec![
        ("ancestor.fa", fasta("ancestor random bases", &ancestor)),
        ("variant.fa", fasta("variant the ancestor without 8000..9500, mutated", &variant)),
        ("reads.fq", reads),
        ("protein-queries.fa", queries),
        ("proteins.fa", database),
        ("cost.csv", valley(&mut random)),
    ]
}

fn fasta(title: &str, letters: &[u8]) -> String {
    let lines: String = letters.chunks(80).map(|line| format!("{}\n", line.escape_ascii())).collect();
    format!(">{title}\n{lines}")
}

/// Even-numbered reads come from the reverse strand.
fn read(random: &mut Random, genome: &[u8], number: usize) -> String {
    let start = random.below(genome.len() - 150);
    let end = start + 150;
    let forward = random.mutated(&genome[start..end], BASES, 0.03);
    let (strand, letters) =
        if number.is_multiple_of(2) { ('-', reverse_complement(&forward)) } else { ('+', forward) };
    let qualities = "?".repeat(letters.len());
    format!("@read{number} ancestor {start}..{end} {strand}\n{}\n+\n{qualities}\n", letters.escape_ascii())
}

/// The founders of three families, and a near, a middling and a far relative of each.
fn proteins(random: &mut Random) -> (String, String) {
    let (mut queries, mut database) = (String::new(), String::new());
    for (family, length) in [("alpha", 120), ("beta", 240), ("gamma", 400)] {
        let founder = random.letters(AMINO_ACIDS, length);
        queries += &fasta(family, &founder);
        for (distance, rate) in [("near", 0.1), ("middling", 0.3), ("far", 0.6)] {
            database += &fasta(&format!("{family}-{distance}"), &random.mutated(&founder, AMINO_ACIDS, rate));
        }
    }
    (queries, database)
}

/// Noisy ground that rises on both sides of an S-shaped valley between two corners.
fn valley(random: &mut Random) -> String {
    let (rows, columns) = (60, 80);
    let mut text = String::new();
    for row in 0..rows {
        let down = f64::from(row) / f64::from(rows - 1);
        let floor = down * down * (3.0 - 2.0 * down) * f64::from(columns - 1);
        let cost = |column| format!("{:.2}", 0.1 * (f64::from(column) - floor).abs() + random.unit());
        text += &(0..columns).map(cost).collect::<Vec<_>>().join(",");
        text.push('\n');
    }
    text
}
