//! NumPy's `.npy`: a header, then the elements as they lie in memory.

use std::io::Read;

use anyhow::{Context, Result, anyhow, bail, ensure};
use ndarray_npy::npy::header::Header;

use super::array::{Array, Bytes, element_count, with_room};
use super::element::{Class, Element, ElementType, with_element};

pub const MAGIC: &[u8] = b"\x93NUMPY";
const NATIVE_ORDER: char = if cfg!(target_endian = "big") { '>' } else { '<' };
/// NumPy's own limit. It writes 128 bytes for a matrix.
const MAX_HEADER_BYTES: usize = 10_000;
/// A numeric array's header has two. The parser's time doubles with each level of nesting.
const MAX_BRACKETS: usize = 4;
const RECORDS: &str = "holds records with named fields, not numbers";

/// Reads `input`. If that is also `mapped`, the map becomes the array's memory where its elements suit.
pub fn read(mut input: impl Read, mapped: Option<Bytes>) -> Result<Array> {
    let (Header { type_descriptor, layout, shape }, header_bytes) = read_header(&mut input)?;
    let descriptor = type_descriptor.as_string().context(RECORDS)?;
    let unsupported = || format!("holds NumPy type '{descriptor}'; save it as float64, float32 or integers");
    let (swapped, class, size) = parse_type(descriptor).with_context(unsupported)?;

    let needed = element_count(&shape)? as u128 * size as u128;
    let (file, start) = match mapped {
        Some(file) => (file, header_bytes),
        None => (read_data(input, needed).with_context(|| format!("its shape is {shape:?}"))?, 0),
    };
    let data = file.get(start..).unwrap_or_default();
    let claim = || format!("than its header says: shape {shape:?} takes {needed} bytes");
    ensure!(data.len() as u128 >= needed, "is shorter {}, and {} follow", claim(), data.len());
    ensure!(data.len() as u128 == needed, "is longer {}", claim());

    let array = if descriptor.contains('b') && data.iter().any(|&byte| byte > 1) {
        // To NumPy any byte but 0 is true, and Pillow's is 255.
        Array::new(&shape, decode(data, false, |byte: u8| byte.min(1))?)
    } else if (class, size) == (Class::Float, 2) {
        Array::new(&shape, decode(data, swapped, |bits| half::f16::from_bits(bits).to_f32())?)
    } else {
        let element = ElementType::of(class, size).with_context(unsupported)?;
        if !swapped && data.as_ptr().addr().is_multiple_of(size) {
            Array::in_place(element, &shape, file, start)
        } else {
            with_element!(element, T => Array::new(&shape, decode(data, swapped, |value: T| value)?))
        }
    };
    Ok(Array { column_major: layout.is_fortran(), ..array })
}

/// The header and its length.
fn read_header(input: &mut impl Read) -> Result<(Header, usize)> {
    let mut take = |count| -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        input.by_ref().take(count as u64).read_to_end(&mut bytes)?;
        ensure!(bytes.len() == count, "ends inside its .npy header");
        Ok(bytes)
    };
    let start = take(MAGIC.len() + 2)?;
    let length_field = match (start[MAGIC.len()], start[MAGIC.len() + 1]) {
        (1, 0) => take(2)?,
        (2 | 3, 0) => take(4)?,
        (major, minor) => {
            bail!("has version {major}.{minor} of the .npy format, and only 1.0 to 3.0 are read")
        }
    };
    let length = length_field.iter().rfold(0, |length, &byte| length << 8 | usize::from(byte));
    ensure!(
        length <= MAX_HEADER_BYTES,
        "has a .npy header of {length} bytes; the limit is {MAX_HEADER_BYTES}"
    );

    let mut text = take(length)?;
    ensure!(memchr::memmem::find(&text, b"[(").is_none(), RECORDS);
    let brackets = text.iter().filter(|byte| b"([{".contains(byte)).count();
    ensure!(brackets <= MAX_BRACKETS, "bad .npy header: it opens {brackets} brackets, where two are needed");
    // Python 2 wrote shapes such as `(3L, 4L)`.
    for at in 1..length {
        if text[at] == b'L' && text[at - 1].is_ascii_digit() {
            text[at] = b' ';
        }
    }
    let header = [start, length_field, text].concat();
    // Only the error's own text, which repeats its causes.
    let parsed =
        Header::from_reader(&mut &header[..]).map_err(|error| anyhow!("bad .npy header: {error}"))?;
    Ok((parsed, header.len()))
}

/// The `needed` bytes, and one more if the input goes on.
fn read_data(input: impl Read, needed: u128) -> Result<Bytes> {
    let most = usize::try_from(needed + 1).unwrap_or(usize::MAX);
    let mut data = with_room(most)?;
    input.take(most as u64).read_to_end(&mut data)?;
    Ok(Box::new(data))
}

/// Whether the bytes are swapped, the class and the size, from a descriptor such as `<f8`.
fn parse_type(descriptor: &str) -> Option<(bool, Class, usize)> {
    let (letter, size) = descriptor.trim_start_matches(['<', '>', '=', '|']).split_at_checked(1)?;
    let class = match letter {
        "u" => Class::Unsigned,
        "b" if size == "1" => Class::Unsigned,
        "i" => Class::Signed,
        "f" => Class::Float,
        _ => return None,
    };
    Some((
        descriptor.starts_with(['<', '>']) && !descriptor.starts_with(NATIVE_ORDER),
        class,
        size.parse().ok().filter(|size| [1, 2, 4, 8].contains(size))?,
    ))
}

fn decode<Stored: Element, T>(data: &[u8], swapped: bool, convert: impl Fn(Stored) -> T) -> Result<Vec<T>> {
    let mut elements = with_room(data.len() / size_of::<Stored>())?;
    elements.extend(data.chunks_exact(size_of::<Stored>()).map(|bytes| {
        let mut value = bytemuck::pod_read_unaligned(bytes);
        if swapped {
            bytemuck::bytes_of_mut(&mut value).reverse();
        }
        convert(value)
    }));
    Ok(elements)
}

/// What comes before the rows of a matrix of `T`.
pub fn header<T: Element>(shape: &[usize]) -> Result<Vec<u8>> {
    let letter = match T::CLASS {
        Class::Unsigned => 'u',
        Class::Signed => 'i',
        Class::Float => 'f',
    };
    let order = if size_of::<T>() == 1 { '|' } else { NATIVE_ORDER };
    let type_descriptor = format!("'{order}{letter}{}'", size_of::<T>()).parse()?;
    let layout = ndarray_npy::npy::header::Layout::Standard;
    Ok(Header { type_descriptor, layout, shape: shape.to_vec() }.to_bytes()?)
}

#[cfg(test)]
mod tests {
    use ndarray::{Array2, array};

    use super::*;

    fn file(version: u8, descriptor: &str, order_and_shape: &str, data: &[u8]) -> Vec<u8> {
        let header = format!("{{'descr': {descriptor}, 'fortran_order': {order_and_shape}, }}\n");
        let length = (header.len() as u32).to_le_bytes();
        [MAGIC, &[version, 0], &length[..if version == 1 { 2 } else { 4 }], header.as_bytes(), data].concat()
    }

    fn matrix(file: Vec<u8>) -> Result<Array2<f64>> {
        Ok(read(&file[..], Some(Box::new(file.clone())))?.matrix()?.into_owned())
    }

    #[test]
    fn every_class_byte_order_and_version_reads() {
        let cases: [(&str, &[u8], f64); 9] = [
            ("'|b1'", &[1], 1.0),
            ("'|b1'", &[255], 1.0),
            ("'|i1'", &[0xff], -1.0),
            ("'<u2'", &[1, 2], 513.0),
            ("'>u2'", &[1, 2], 258.0),
            ("'>i4'", &(-7i32).to_be_bytes(), -7.0),
            ("'<f2'", &[0, 0x3e], 1.5),
            ("'>f2'", &[0x7c, 0], f64::INFINITY),
            ("'>f8'", &0.1f64.to_be_bytes(), 0.1),
        ];
        for version in 1..=3 {
            for (descriptor, data, value) in cases {
                let found = matrix(file(version, descriptor, "False, 'shape': (1, 1)", data));
                assert_eq!(found.unwrap(), array![[value]], "{descriptor} in version {version}");
            }
        }
    }

    #[test]
    fn fortran_order_is_kept_whether_or_not_the_data_is_aligned() {
        let data: Vec<u8> = [1.0, 2.0, 9.0, 3.0, 9.0, 4.0].into_iter().flat_map(f64::to_le_bytes).collect();
        for padding in 0..8 {
            let found = matrix(file(1, "'<f8'", &format!("True, 'shape': (2, 3){:padding$}", ""), &data));
            assert_eq!(found.unwrap(), array![[1.0, 9.0, 9.0], [2.0, 3.0, 4.0]]);
        }
    }

    #[test]
    fn bad_files_are_refused_with_the_cause() {
        for (descriptor, shape, cause) in [
            ("'<f8'", "(1000000, 1000000)", "shorter than its header says"),
            ("'<f4'", "(1, 1)", "longer than its header says"),
            ("'<f8'", "(4294967296, 4294967296)", "no memory could hold"),
            ("'<f8'", "(0, 3)", "is empty"),
            ("'<f8'", "(1,)", "this array has 1"),
            ("'<c8'", "(1, 1)", "NumPy type '<c8'"),
            ("'|O'", "(1, 1)", "NumPy type '|O'"),
            ("'|b8'", "(1, 1)", "NumPy type '|b8'"),
            ("'<f8'", &"(".repeat(5000), "opens 5001 brackets"),
            ("'<f8'", &format!("{}{}", "[".repeat(60), "]".repeat(60)), "opens 61 brackets"),
            ("'<f8'", &format!("(1, 1){:10000}", ""), "the limit is 10000"),
            ("[('a', '<f8')]", "(1, 1)", "named fields"),
        ] {
            let error =
                matrix(file(1, descriptor, &format!("False, 'shape': {shape}"), &[0; 8])).unwrap_err();
            assert!(error.to_string().contains(cause), "{error}");
        }
    }

    #[test]
    fn a_shape_from_python_2_reads() {
        assert_eq!(
            matrix(file(1, "'|u1'", "False, 'shape': (1L, 2L)", &[3, 4])).unwrap(),
            array![[3.0, 4.0]]
        );
    }

    #[test]
    fn a_stream_is_read_no_further_than_its_header_says() {
        let header = file(1, "'<f8'", "False, 'shape': (1, 1)", &[]);
        let error = read(header.chain(std::io::repeat(0)), None).err().unwrap();
        assert!(error.to_string().starts_with("is longer than its header says"), "{error}");
    }

    #[test]
    fn a_file_cut_anywhere_is_refused() {
        let whole = file(2, "'<f8'", "False, 'shape': (1, 1)", &[0; 8]);
        assert!((MAGIC.len()..whole.len()).all(|length| matrix(whole[..length].to_vec()).is_err()));
    }
}
