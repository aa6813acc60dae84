//! What the pictures of `--plot` show, judged by where their colours lie.

use std::fs::File;
use std::io::BufReader;

use crate::path::with_costs;
use crate::sandbox::Sandbox;

pub const PATH: [u8; 3] = [235, 35, 55];
const LATER_PATH: [u8; 3] = [255, 160, 0];
const INFINITE: [u8; 3] = [205; 3];
const ALIGNED: [u8; 3] = [0, 114, 178];
const DELETION: [u8; 3] = [213, 94, 0];

/// The pixels of `plot.png` that have `colour`, as (x, y), from the top row down.
pub fn pixels(sandbox: &Sandbox, colour: [u8; 3]) -> Vec<(usize, usize)> {
    let file = BufReader::new(File::open(sandbox.path("plot.png")).unwrap());
    let mut reader = png::Decoder::new(file).read_info().unwrap();
    let mut samples = vec![0; reader.output_buffer_size().unwrap()];
    let width = reader.next_frame(&mut samples).unwrap().width as usize;
    let found = samples.chunks(3).enumerate().filter(|(_, pixel)| *pixel == colour);
    found.map(|(at, _)| (at % width, at / width)).collect()
}

#[test]
fn a_heat_map_shows_the_path_going_round_a_wall() {
    let sandbox = with_costs("1,1,1\ninf,inf,1\ninf,inf,1\n");
    sandbox.output("path cost.csv --plot plot.png");
    let (path, wall) = (pixels(&sandbox, PATH), pixels(&sandbox, INFINITE));
    let (first, last) = (path[0], path[path.len() - 1]);
    // Each cell is 300 pixels wide, and the path runs between the centres of two opposite corners.
    assert!(
        (last.0 - first.0).abs_diff(600) < 5 && (last.1 - first.1).abs_diff(600) < 5,
        "{first:?} to {last:?}"
    );
    assert!(wall.len() >= 600 * 600 && wall.contains(&(first.0, last.1)));
}

#[test]
fn no_data_is_blank_and_off_the_colour_scale() {
    let sandbox = with_costs("1,-9999,2\n");
    sandbox.output("fill cost.csv --nodata -9999 --plot plot.png");
    let (lowest, white) = (pixels(&sandbox, [68, 1, 84]), pixels(&sandbox, [255; 3]));
    let (left, top) = lowest[0];
    assert!(lowest.contains(&(left + 150, top + 100)) && white.contains(&(left + 450, top + 100)));
}

#[test]
fn a_single_long_row_is_drawn_wide_enough_to_see() {
    let sandbox = with_costs(format!("1{}", ",inf".repeat(100_000)));
    sandbox.output("path cost.csv --plot plot.png");
    assert!(pixels(&sandbox, INFINITE).len() >= 900 * 360);
    assert!(pixels(&sandbox, PATH).is_empty());
}

#[test]
fn a_subsequence_is_zoomed_in_on_and_a_bar_places_the_matches() {
    let sandbox = Sandbox::new();
    let query = ndarray::Array1::linspace(1.0, 2.0, 100);
    let mut long = ndarray::Array1::<f64>::zeros(100_000);
    long.slice_mut(ndarray::s![75_000..75_100]).assign(&query);
    long.slice_mut(ndarray::s![25_000..25_100]).assign(&(&query + 0.001));
    ndarray_npy::write_npy(sandbox.path("x.npy"), &query).unwrap();
    ndarray_npy::write_npy(sandbox.path("y.npy"), &long).unwrap();
    sandbox.output("dtw x.npy y.npy --subsequence --top 2 --plot plot.png");

    // The match is the middle half of 900 pixels. Its tick stands three quarters along the bar, the other's one.
    let (best, other) = (pixels(&sandbox, PATH), pixels(&sandbox, LATER_PATH));
    let (line, tick) = best.split_at(best.partition_point(|pixel| pixel.1 < other[0].1));
    let (first, last) = (line[0], line[line.len() - 1]);
    assert!((last.0 - first.0).abs_diff(450) < 8, "{first:?} to {last:?}");
    assert!(other[0].0.abs_diff(first.0) < 5 && (tick[0].0 - other[0].0) == 450, "{:?}", [other[0], tick[0]]);
}

#[test]
fn an_alignment_shows_its_gap_and_its_strand() {
    let target = format!("{}{}{}", "AC".repeat(100), "T".repeat(100), "AAG".repeat(100));
    let forward = target.replace('T', "");
    let reverse = wavetile::reverse_complement(forward.as_bytes());
    for (query, descends) in [(forward.as_bytes(), true), (&reverse, false)] {
        let sandbox = Sandbox::with_sequences(query, &target);
        sandbox.output("align q.fa t.fa --strand both --plot plot.png");
        let line = pixels(&sandbox, ALIGNED);
        assert_eq!(line[0].0 < line[line.len() - 1].0, descends);

        // The gap is a sixth of the target, which is 900 pixels wide.
        let gap = pixels(&sandbox, DELETION);
        let longest = gap.chunk_by(|a, b| a.1 == b.1).map(<[_]>::len).max().unwrap();
        assert!(longest.abs_diff(150) < 8, "{longest}");
    }
}

#[test]
fn travel_times_get_contours_at_round_values() {
    let sandbox = Sandbox::new();
    sandbox.write("speed.csv", format!("1{}\n", ",1".repeat(100)).repeat(100));
    let sources: String = (0..100).map(|row| format!(" --source {row},0")).collect();
    sandbox.output(&format!("eikonal speed.csv --plot plot.png{sources}"));
    // The front is straight, and its times run from 0 to 100, so each multiple of 5 is a line down the picture.
    let (end, white) = (pixels(&sandbox, [253, 231, 37]), pixels(&sandbox, [255; 3]));
    // The last of 101 columns, in 900 pixels.
    let (left, top) = (end[0].0 - 892, end[0].1);
    let on_a_row = white.iter().filter(|&&(x, y)| y == top + 400 && (left..left + 880).contains(&x));
    let lines: Vec<_> = on_a_row.map(|(x, _)| ((x - left) as f64 * 101.0 / 900.0) as usize).collect();
    assert!(lines.len() >= 5 && lines.iter().all(|column| column % 5 == 0), "{lines:?}");
}
