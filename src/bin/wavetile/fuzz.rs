//! Seeded mutation fuzzing of our parsers. No input may cause a panic, a hang or a huge allocation.
//!
//! `WAVETILE_FUZZ_SCALE=1000 cargo test --bin wavetile fuzz` runs a thousand times as long, on other inputs.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::fs;
use std::io::{BufReader, Cursor};
use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use clap::CommandFactory;
use parking_lot::Mutex;
use tiff::encoder::{Compression, TiffEncoder, colortype};
use tiff::tags::Tag;
use wavetile::{Aligner, Backend, Checkpoint, Formula, Matrix, Mode, Options, Scoring, Solver};

use crate::commands::{Cli, Random};
use crate::formats::matrices::{self, Letters, Missing, Purpose, ReadArgs, Records, SeriesArgs};
use crate::formats::sequences::{Comments, Reader, Record};

/// No input here has more than a few kilobytes.
const HUGE: usize = 32 << 20;
/// One input takes microseconds.
const HANG: Duration = Duration::from_secs(60);

/// What parsers give a meaning, between bars.
const TOKENS: &[u8] =
    b"\n|\r| |\t|,|;|\"|#|%|>|@|+|-|.|/|(|)|[|{|'|^|<=|e|0|1|\0|\xff|\xc3\xa9|\xe2\x88\x92|\xc2\xa0|\
    \xef\xbb\xbf|\xff\xfe|inf|nan|1e308|1e-320|65536|2147483647|4294967296|9223372036854775807|\
    18446744073709551615|\xff\xff\xff\x7f|\xff\xff\xff\xff|sep=|min(|if(|:|?|@data\n";

thread_local! {
    /// The size of this thread's largest allocation.
    static LARGEST: Cell<usize> = const { Cell::new(0) };
}

#[global_allocator]
static ALLOCATOR: Watched = Watched;

struct Watched;

// SAFETY: the memory comes from `System`, and counting neither allocates nor unwinds.
unsafe impl GlobalAlloc for Watched {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: both ask the same of their caller.
        unsafe { self.alloc_zeroed(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        LARGEST.set(layout.size().max(LARGEST.get()));
        // SAFETY: the caller's promises are those that `System` needs.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(block, layout) }
    }
}

fn mutate(input: &mut Vec<u8>, seeds: &[Vec<u8>], random: &mut Random) {
    let at = random.below(input.len() + 1);
    let span = at..input.len().min(at + random.below(9));
    let token = random.pick(&Vec::from_iter(TOKENS.split(|&byte| byte == b'|')));
    let other = &seeds[random.below(seeds.len())];
    let (replaced, with) = match random.below(16) {
        0..4 => (at..at, token.to_vec()),
        4..7 => (at..input.len().min(at + token.len()), token.to_vec()),
        7..9 => (span, token.to_vec()),
        9..11 => (at..input.len().min(at + 1), vec![random.below(256) as u8]),
        11..13 => (span, Vec::new()),
        13 => (at..at, input[span].repeat(1 << random.below(8))),
        14 => (at..input.len(), other[random.below(other.len())..].to_vec()),
        _ => (at..input.len(), Vec::new()),
    };
    input.splice(replaced, with);
}

/// Shows `accepts` the seeds, which it must accept, and then that many `rounds` of their mutants.
fn fuzz(seeds: &[impl AsRef<[u8]>], rounds: u64, mut accepts: impl FnMut(&[u8]) -> bool + Send + 'static) {
    let scale = std::env::var("WAVETILE_FUZZ_SCALE").map_or(1, |scale| scale.parse().unwrap());
    let seeds = Vec::from_iter(seeds.iter().map(|seed| seed.as_ref().to_vec()));
    let (current, (done, ended)) = (Arc::new(Mutex::new((0, Vec::new()))), channel());
    let shared = Arc::clone(&current);
    std::thread::spawn(move || {
        seeds.iter().for_each(|seed| assert!(accepts(seed), "{}", seed.escape_ascii()));
        let (mut random, mut pool) = (Random::new(scale), seeds.clone());
        for round in 0..rounds * scale {
            let mut input = pool[random.below(pool.len())].clone();
            (0..=random.below(3)).for_each(|_| mutate(&mut input, &seeds, &mut random));
            *shared.lock() = (round, input.clone());
            LARGEST.set(0);
            let accepted = accepts(&input);
            assert!(LARGEST.get() < HUGE, "{} bytes were asked for", LARGEST.get());
            // Mutating what was accepted reaches further from the seeds.
            if accepted && input.len() < 2000 {
                pool.truncate(if pool.len() < 50 * seeds.len() { pool.len() } else { seeds.len() });
                pool.push(input);
            }
        }
        done.send(()).unwrap();
    });
    let mut last_seen = None;
    while let Err(why) = ended.recv_timeout(HANG) {
        let (round, input) = current.lock().clone();
        let moves = why == RecvTimeoutError::Timeout && last_seen.replace(round) != Some(round);
        assert!(moves, "round {round} hung or panicked on b\"{}\"", input.escape_ascii());
    }
}

fn parse(input: &[u8], args: &ReadArgs, records: Option<Records>) -> Option<matrices::Array> {
    let series = SeriesArgs::default();
    let purpose = records.map_or(Purpose::Series(&series), Purpose::Records);
    matrices::parse(Box::new(Cursor::new(input.to_vec())), None, args, purpose, &mut Vec::new()).ok()
}

fn matrix(input: &[u8]) -> Option<matrices::Array> {
    parse(input, &ReadArgs::default(), None)
}

/// Whether `input` is a set, which must then be whole.
fn is_set(input: &[u8], letters: Letters, label_column: Option<usize>) -> bool {
    let missing = Some(Missing::Interpolate);
    let array =
        parse(input, &ReadArgs::default().with_letters(letters), Some(Records { label_column, missing }));
    let series = SeriesArgs { missing, ..SeriesArgs::default() };
    let Some(set) = array.and_then(|array| array.set::<f64>(label_column, &series).ok()) else {
        return false;
    };
    assert!(set.count() > 0 && set.iter().all(|series| !series.is_empty()));
    assert!(set.labels.as_ref().map_or(label_column.is_none(), |labels| labels.len() == set.count()));
    true
}

fn is_matrix(input: &[u8]) -> bool {
    matrix(input).is_some_and(|array| {
        array.series::<f32>(&SeriesArgs::default()).is_ok_and(|series| !series.samples.is_empty())
    })
}

/// For formats that reserve what their header declares, untouched, and report a refusal.
fn is_declared_matrix(input: &[u8]) -> bool {
    let array = matrix(input);
    LARGEST.replace(0) < HUGE / 8
        && array.is_some_and(|array| array.series::<f32>(&SeriesArgs::default()).is_ok())
}

#[test]
fn sequences() {
    let seeds =
        ["#x\n>a one\n;y\nGATT\nACA\r\n>b\n\n>\nNN", "@a x\nAC\nGT\n+a\n@I\n+I\n@b\n\n+\n\n", "GATT ACA\n"];
    fuzz(&seeds, 10_000, |input| {
        let read = |piece| -> anyhow::Result<Vec<Record<_>>> {
            let mut reader =
                Reader::new(BufReader::with_capacity(piece, input), "bare".into(), Comments::Anywhere)?;
            let (mut records, mut record) = (Vec::new(), Default::default());
            while reader.read(&mut record)? {
                assert!(!record.name.is_empty() && !record.name.contains(char::is_control));
                assert!([0, record.letters.len()].contains(&record.qualities.len()));
                records.push(record.clone());
            }
            Ok(records)
        };
        let records = read(4096).ok();
        assert_eq!(records, read(3).ok());
        records.is_some()
    });
}

#[test]
fn text_tables() {
    let seeds = [
        "1.5,-2,3\n4,5,inf\n7,8,9\n",
        "sep=;\na;b\n1,5;-2\r\n4;5\r\n",
        "Costs,,\n,,\n,\"b, or\nso\",c\n0,1,2 # note\n1,3,4\n",
        "\"V1\" \"V2\"\n\"1\" 1.5 -2\n\"2\" 4 5\n",
        "time,a,day\n1,2.5,2024-01-31\n2,3,2024-02-01\n",
        "temp\n0,051\n2\n1,5\n",
        "\t0\t1\n0\t1\t2\n1\t3\t4",
    ];
    fuzz(&seeds, 10_000, is_matrix);
}

#[test]
fn labelled_rows() {
    fuzz(&["cat,1,2\ndog,3,NaN\n", ",y,a,b\n0,\"x\"\"y\",1,2\n1,z,3,4\n", "-1\t.5\t2\n"], 5000, |input| {
        [0, 1].into_iter().any(|column| is_set(input, Letters::Never, Some(column)))
    });
}

#[test]
fn ts_files() {
    let seeds = [
        "#x\n@problemName p\n@dimensions 2\n@equalLength true\n@classLabel true a b\n@data\n1,2:3,?:a\n5,6:7,8:b\n",
        "@TIMESTAMPS True\r\n@targetlabel true\r\n@data\r\n(2007-01-01 00:00:00,1.5),(1,-2):0.5\r\n(0,3):7",
        "@univariate true\n@targetlabel false\n@data\n1,NaN,3:\n%y\n\n4:\n",
    ];
    fuzz(&seeds, 10_000, |input| is_set(input, Letters::Never, None));
}

#[test]
fn letters() {
    fuzz(&["größe\r\n\nsize\n", ";x\n>a 1\nac\nGT\n>b\nN\n", "@r\nAC\n+\n12\n"], 5000, |input| {
        let is_verbatim = is_set(input, Letters::Always, None);
        is_set(input, Letters::WithoutNumbers, None) && is_verbatim
    });
}

#[test]
fn matrix_market() {
    let seeds = [
        "array real general\n% note\n2 2\n1\n2\n3\n4.5\n",
        "array integer skew-symmetric\n3 3\n1\n2\n3\n",
        "coordinate integer symmetric\n3 3 2\n2 1 -7\n3 3 9223372036854775807\n",
        "coordinate pattern general\n2 3 1\n2 1\n",
    ];
    fuzz(&seeds, 10_000, |rest| is_declared_matrix(&[b"%%MatrixMarket matrix ", rest].concat()));
}

#[test]
fn npy() {
    let headers = [
        "{'descr': '<f8', 'fortran_order': False, 'shape': (1, 2), }\n",
        "{'descr': '>i2', 'fortran_order': True, 'shape': (2L, 4L)}  \n",
        "{\"shape\": (8,), \"descr\": \"<f2\", \"fortran_order\": False}\n",
    ];
    let file = |header: &[u8]| {
        [&b"\x93NUMPY\x02\0"[..], &(header.len() as u32).to_le_bytes(), header, &[1; 16]].concat()
    };
    fuzz(&headers, 2000, move |header| is_declared_matrix(&file(header)));
    fuzz(&headers.map(|header| file(header.as_bytes())), 2000, is_declared_matrix);
}

#[test]
fn images() {
    let pixels = Vec::from_iter(0..24);
    let tiff = |compression| {
        let mut file = Cursor::new(Vec::new());
        let mut encoder = TiffEncoder::new(&mut file).unwrap().with_compression(compression);
        encoder.write_image::<colortype::Gray8>(6, 4, &pixels).unwrap();
        file.into_inner()
    };
    let mut png = Vec::new();
    png::Encoder::new(&mut png, 6, 4).write_header().unwrap().write_image_data(&pixels).unwrap();
    let seeds = [png, tiff(Compression::Uncompressed), tiff(Compression::Lzw), tiff(Compression::Packbits)];
    fuzz(&seeds, 10_000, is_declared_matrix);
}

#[test]
fn georeferenced_rasters() {
    let mut file = Cursor::new(Vec::new());
    let mut encoder = TiffEncoder::new(&mut file).unwrap();
    let mut image = encoder.new_image::<colortype::GrayI16>(2, 2).unwrap();
    let (tags, scale) = (image.encoder(), "<G><Item sample=\"0\" role=\"scale\">0.5</Item></G>");
    tags.write_tag(Tag::ModelPixelScaleTag, &[30.0, 20.0, 0.0][..]).unwrap();
    tags.write_tag(Tag::ModelTiepointTag, &[0.0, 0.0, 0.0, 5e5, 4e6, 0.0][..]).unwrap();
    tags.write_tag(Tag::GeoKeyDirectoryTag, &[1_u16, 1, 0, 1, 1024, 0, 1, 1][..]).unwrap();
    tags.write_tag(Tag::GdalNodata, "-9999").unwrap();
    tags.write_tag(Tag::Unknown(42112), scale).unwrap();
    image.write_data(&[1, 2, -9999, 4]).unwrap();
    let raster = file.into_inner();
    let has_spacing = |array: Option<matrices::Array>| {
        array.and_then(|array| array.georeference).is_some_and(|place| place.spacing().is_ok())
    };
    fuzz(&[&raster], 5000, move |input| {
        let array = matrix(input);
        LARGEST.replace(0) < HUGE / 8 && has_spacing(array)
    });

    let auxiliary = "<P><SRS>PROJCS[]</SRS><GeoTransform>5e5, 2, 0, 4e6, 0, -2</GeoTransform>\
        <PAMRasterBand band=\"1\"><NoDataValue>2</NoDataValue><Offset>1</Offset></PAMRasterBand></P>";
    for (name, seed) in [("x.tif.aux.xml", auxiliary), ("x.tfw", "2,0\n0\n0\n-2\n5e5\n4e6\n")] {
        let (folder, raster) = (tempfile::tempdir().unwrap(), raster.clone());
        fuzz(&[seed], 2000, move |input| {
            fs::write(folder.path().join(name), input).unwrap();
            let (stream, path) = (Box::new(Cursor::new(raster.clone())), folder.path().join("x.tif"));
            let purpose = Purpose::Series(&SeriesArgs::default());
            has_spacing(
                matrices::parse(stream, Some(&path), &ReadArgs::default(), purpose, &mut Vec::new()).ok(),
            )
        });
    }
}

/// Whatever differs from what was saved must be refused, but for bytes past a log's end, which a torn save leaves.
#[test]
fn checkpoints() {
    let open = |folder: &Path| Checkpoint::open(folder, b"job", Duration::from_secs(300), drop);
    for name in ["wavetile.checkpoint", "wavetile.journal"] {
        let (folder, letters) = (tempfile::tempdir().unwrap(), [b"GATTACA".repeat(200), b"CAT".repeat(400)]);
        let checkpoint = open(folder.path()).unwrap();
        let solver = Solver::with_options(Options::default().backend(Backend::Cpu).checkpoint(&checkpoint));
        let aligner = Aligner::new(Mode::Local, Scoring::dna(2, -3));
        solver.unwrap().score_all(&aligner, &letters, &letters).unwrap();
        checkpoint.save().unwrap();
        drop(checkpoint);
        let saved = fs::read(folder.path().join(name)).unwrap();
        let seeds = [saved.clone()];
        fuzz(&seeds, 1000, move |input| {
            fs::write(folder.path().join(name), input).unwrap();
            let opens = open(folder.path()).is_ok();
            assert_eq!(opens, input == saved || (name == "wavetile.journal" && input.starts_with(&saved)));
            opens
        });
    }
}

#[test]
fn substitution_matrices() {
    let seeds = ["# note\n  A C G T\nA 1 0 0 0\nC 0 1 0 0\nG 0 0 1 0\nT 0 0 0 1\n", " a *\r* 1 -2\ra -5 1"];
    fuzz(&seeds, 10_000, |input| {
        let scoring = Matrix::parse("fuzz", &String::from_utf8_lossy(input)).map(Scoring::matrix);
        scoring.map(|scoring| scoring.first_invalid(input)).is_ok()
    });
}

#[test]
fn rules() {
    let seeds = [
        "min(n + 1, w + 1, nw + (a != j))",
        "if(i >= 2, -abs(w)^3, sqrt(.5e1) * n / a)",
        "+w ** 2 < inf",
        "E = max(E.w, w - a) - 1; F = min(F.nw, 'A'); max(E, n, F > 70)",
    ];
    let solvers = [Backend::Reference, Backend::Cpu].map(|backend| Solver::new(backend).unwrap());
    fuzz(&seeds, 5000, move |input| {
        let formula = Formula::new(&String::from_utf8_lossy(input)).number("a", 2f32).shape((3, 4));
        let [plain, fast] =
            solvers.each_ref().map(|solver| solver.solve(&formula).map_err(|e| e.to_string()));
        assert_eq!(plain, fast);
        plain.is_ok()
    });
}

#[test]
fn option_values() {
    let seeds = [
        "search|q|d|--top=10|--shard=3/8|--memory=1.5 GiB|--gap-open=11|--mismatch=-3|--threads=2",
        "search|d|--query=GTGYCAGC|--max-edits=2|--per-target=3|--genetic-code=11|--read-group=ID:a\\tSM:b",
        "search|q|d|--evalue=1e-3|--min-identity=90%|--min-coverage=0.5|--gap-open=4,24|--preset=assembly",
        "align|a|b|--device=0,1,1|--packing=halves|--checkpoint=saved|--checkpoint-every=0.5",
        "dtw|x|y|--soft=0.1|--channels=a,2|--missing=drop|--index=yes,no|--nodata=-9999",
        "solve|n|--shape=3,4|--let=a=1.5|--rows=b=b.csv|--output=t.npy|--plot=t.png",
        "dtw|x|--all-pairs|--top=3|--window=12.5%|--steps=symmetricP1|--cost=cosine",
        "eikonal|s|--source=0,250|--spacing=0.5,2|--sweeps=4",
        "eikonal|s|--source=1,0.5,2|--spacing=1,2,3|--each|--receivers=r|--rays=r.csv|--scheme=plain",
        "sor|u|--fixed=m|--neumann=top,back|--spacing=1,2,3",
        "sor|u|--omega=1.5|--tolerance=1e-6",
    ];
    let mut command = Cli::command();
    fuzz(&seeds, 3000, move |input| {
        let line = format!("wavetile|{}", String::from_utf8_lossy(input));
        command.try_get_matches_from_mut(line.split('|')).is_ok()
    });
}
