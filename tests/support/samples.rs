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
        ("pulses-steady.csv", pulses(&mut random, 400, 0.0)),
        ("pulses-uneven.csv", pulses(&mut random, 900, 0.9)),
        ("speed.csv", lens()),
        ("receivers.csv", csv((7, 2), |line, axis| [4 + 10 * line, 110][axis as usize])),
        (
            "plate.csv",
            csv((30, 40), |row, column| if row == 0 && (10..30).contains(&column) { 100 } else { 0 }),
        ),
        ("terrain.csv", csv((40, 60), elevation)),
        ("terrain-lowered.csv", csv((40, 60), |row, column| elevation(row, column) - 30)),
        ("shapes-train.tsv", shapes(&mut random, 12)),
        ("shapes-test.tsv", shapes(&mut random, 3)),
        ("gestures-train.ts", gestures(&mut random, 12)),
        ("gestures-test.ts", gestures(&mut random, 3)),
        ("beat.csv", heartbeats(&mut random, &[40], 0)),
        ("heartbeats.csv", heartbeats(&mut random, &[42, 36, 50, 33, 45], 25)),
        ("take-1.csv", melody(&mut random, [8, 8, 8, 8, 8], 1.0)),
        ("take-2.csv", melody(&mut random, [12, 6, 14, 7, 11], 0.4)),
        ("walk-1.csv", walk(&mut random, 20)),
        ("walk-2.csv", walk(&mut random, 26)),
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

/// Four noisy pulses of different heights. With an `unevenness` of up to 1 they come quickly, slowly and quickly again.
fn pulses(random: &mut Random, length: u32, unevenness: f64) -> String {
    let sample = |step| {
        let time = f64::from(step) / f64::from(length - 1);
        let phase = time + 2.0 * unevenness * time * (1.0 - time) * (1.0 - 2.0 * time);
        let pulse = |(centre, height): (f64, f64)| {
            let offset = (phase - centre) / 0.03;
            height / (1.0 + offset * offset)
        };
        let level: f64 = [(0.15, 1.0), (0.38, -0.7), (0.6, 1.4), (0.85, 0.6)].map(pulse).iter().sum();
        format!("{:.3}\n", level + 0.06 * random.unit())
    };
    (0..length).map(sample).collect()
}

/// Speeds that grow downwards, with a slow lens on the left and a wall on the right.
fn lens() -> String {
    let speed = |row: i32, column: i32| {
        let distance = f64::from((row - 30).pow(2) + (column - 40).pow(2)) / 150.0;
        let is_wall = (80..83).contains(&column) && row < 45;
        if is_wall { 0.0 } else { (1.5 + 0.02 * f64::from(row)) * (1.0 - 0.7 / (1.0 + distance * distance)) }
    };
    csv((70, 120), |row, column| format!("{:.2}", speed(row, column)))
}

/// A slope that falls to the east, with a hill and a pit.
fn elevation(row: i32, column: i32) -> i32 {
    let bump = |i: i32, j: i32| 4000 / (50 + (row - i).pow(2) + (column - j).pow(2));
    200 - column + bump(12, 18) - bump(26, 38)
}

/// Labelled rows of 48 noisy samples: a box, a rise or a fall, anywhere in the row.
fn shapes(random: &mut Random, count: usize) -> String {
    let row = |number: usize| {
        let (label, first, last) = [("box", 1.0, 1.0), ("rise", 0.0, 1.0), ("fall", 1.0, 0.0)][number % 3];
        let (start, length) = (random.between(4, 16), random.between(14, 28));
        let sample = |step: i32| {
            let along = f64::from(step - start) / f64::from(length);
            let level = if (0.0..=1.0).contains(&along) { first + (last - first) * along } else { 0.0 };
            format!("\t{:.2}", level + 0.1 * random.unit())
        };
        format!("{label}{}\n", (0..48).map(sample).collect::<String>())
    };
    (0..count).map(row).collect()
}

/// A `.ts` file of pen strokes across and up, each drawn at its own pace.
fn gestures(random: &mut Random, count: usize) -> String {
    let case = |number: usize| {
        let (label, steps) = (["arch", "dip", "slash"][number % 3], random.between(10, 18));
        let up = |along: f64| [4.0 * along * (1.0 - along), 4.0 * along * (along - 1.0), along][number % 3];
        let mut channel = |level: &dyn Fn(f64) -> f64| {
            let sample =
                |step| format!("{:.2}", level(f64::from(step) / f64::from(steps)) + 0.2 * random.unit());
            (0..=steps).map(sample).collect::<Vec<_>>().join(",")
        };
        format!("{}:{}:{label}\n", channel(&|along| along), channel(&up))
    };
    let tags =
        "@problemName Gestures\n@timeStamps false\n@univariate false\n@dimensions 2\n@equalLength false\n";
    format!("{tags}@classLabel true arch dip slash\n@data\n{}", (0..count).map(case).collect::<String>())
}

/// Noisy beats of these `lengths`, each with the waves of an electrocardiogram, and a `rest` on either side of each.
fn heartbeats(random: &mut Random, lengths: &[i32], rest: i32) -> String {
    let mut levels = vec![0.0; rest as usize];
    for &length in lengths {
        let level = |step| {
            let wave = |(centre, width, height): (f64, f64, f64)| {
                let offset = (f64::from(step) / f64::from(length) - centre) / width;
                height / (1.0 + offset * offset * offset * offset)
            };
            [(0.12, 0.06, 0.2), (0.4, 0.04, 1.2), (0.5, 0.04, -0.4), (0.85, 0.08, 0.35)]
                .map(wave)
                .iter()
                .sum()
        };
        levels.extend((0..length).map(level).chain((0..rest).map(|_| 0.0f64)));
    }
    levels.iter().map(|level| format!("{:.2}\n", level + 0.04 * random.unit())).collect()
}

/// The energy of four pitches in each frame, while five notes are held for these `frames`.
fn melody(random: &mut Random, frames: [usize; 5], loudness: f64) -> String {
    let notes = [0, 1, 3, 2, 0].into_iter().zip(frames).flat_map(|(note, frames)| vec![note; frames]);
    let frame = |note| {
        let energy = |pitch| format!("{:.2}", loudness * (f64::from(pitch == note) + 0.2 * random.unit()));
        [0, 1, 2, 3].map(energy).join(",") + "\n"
    };
    format!("C,D,E,G\n{}", notes.map(frame).collect::<String>())
}

/// A curve of about two kilometres, as a receiver records it with some metres of error.
fn walk(random: &mut Random, points: i32) -> String {
    let point = |step| {
        let along = f64::from(step) / f64::from(points - 1);
        let (lat, lon) = (59.91 + 0.01 * along * along, 10.73 + 0.03 * along);
        format!("{:.5},{:.5}\n", lat + 1e-4 * random.unit(), lon + 2e-4 * random.unit())
    };
    format!("lat,lon\n{}", (0..points).map(point).collect::<String>())
}

fn csv<T: ToString>((rows, columns): (i32, i32), cell: impl Fn(i32, i32) -> T) -> String {
    let line = |row| (0..columns).map(|column| cell(row, column).to_string()).collect::<Vec<_>>().join(",");
    (0..rows).map(|row| line(row) + "\n").collect()
}
