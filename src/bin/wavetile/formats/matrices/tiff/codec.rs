//! Undoing the compression of a strip or a tile.

use std::io::{self, Read};

use anyhow::{Context, Result, bail, ensure};
use ruzstd::decoding::{FrameDecoder, StreamingDecoder};

const ENDS_EARLY: &str = "it ends early";
/// What Zstandard's highest level uses.
const LARGEST_WINDOW: u64 = 1 << 27;

#[derive(Clone, Copy, PartialEq)]
pub enum Codec {
    None,
    PackBits,
    Lzw,
    Deflate,
    Zstd,
}

impl Codec {
    /// The codec that a `Compression` tag names.
    pub fn new(code: u16) -> Result<Self> {
        let name = match code {
            1 => return Ok(Self::None),
            5 => return Ok(Self::Lzw),
            8 | 32946 => return Ok(Self::Deflate),
            32773 => return Ok(Self::PackBits),
            34926 | 50000 => return Ok(Self::Zstd),
            2 => "CCITT RLE",
            3 => "CCITT Group 3 fax",
            4 => "CCITT Group 4 fax",
            6 | 7 | 34892 => "JPEG",
            32909 => "PixarLog",
            33003..=33005 | 34712 => "JPEG 2000",
            34661 => "JBIG",
            34676 | 34677 => "SGILog",
            34887 => "LERC",
            34925 => "LZMA",
            34933 => "PNG",
            34927 | 50001 => "WebP",
            50002 | 52546 => "JPEG XL",
            _ => &format!("codec {code}"),
        };
        bail!(
            "is compressed with {name}, which is not read; convert it with \
             `gdal_translate -co COMPRESS=DEFLATE in.tif out.tif`"
        )
    }

    /// No stored byte stands for more bytes than this.
    pub fn best_ratio(self) -> usize {
        match self {
            Self::None => 1,
            Self::PackBits => 64,
            Self::Deflate => 1032,
            Self::Lzw => 2731,
            Self::Zstd => 32768,
        }
    }

    /// Fills `out` with the start of what `stored` holds.
    pub fn decode(self, stored: &[u8], out: &mut [u8]) -> Result<()> {
        match self {
            Self::None => out.copy_from_slice(stored.get(..out.len()).context(ENDS_EARLY)?),
            Self::PackBits => unpack_bits(stored, out).context(ENDS_EARLY)?,
            Self::Lzw => decode_lzw(stored, out)?,
            Self::Deflate => {
                let mut stream = flate2::bufread::ZlibDecoder::new(stored);
                stream.read_exact(out)?;
                // The checksum is at the end.
                io::copy(&mut stream, &mut io::sink())?;
            }
            Self::Zstd => {
                let mut frame = FrameDecoder::new();
                frame.set_max_window_size(LARGEST_WINDOW);
                StreamingDecoder::new_with_decoder(stored, frame)?.read_exact(out)?;
            }
        }
        Ok(())
    }
}

fn decode_lzw(mut stored: &[u8], mut out: &mut [u8]) -> Result<()> {
    let configuration = weezl::decode::Configuration::with_tiff_size_switch(weezl::BitOrder::Msb, 8);
    let mut decoder = configuration.with_yield_on_full_buffer(true).build();
    while !out.is_empty() {
        let step = decoder.decode_bytes(stored, out);
        (stored, out) = (&stored[step.consumed_in..], &mut out[step.consumed_out..]);
        ensure!(matches!(step.status?, weezl::LzwStatus::Ok) || out.is_empty(), ENDS_EARLY);
    }
    Ok(())
}

/// A byte `n` comes before `n + 1` literal bytes or, if it is negative, before one that repeats `1 - n` times.
fn unpack_bits(mut stored: &[u8], mut out: &mut [u8]) -> Option<()> {
    while !out.is_empty() {
        let code = stored.split_off_first()?.cast_signed();
        if code == i8::MIN {
            continue;
        }
        let run = out.split_off_mut(..out.len().min(usize::from(code.unsigned_abs()) + 1))?;
        match code {
            0.. => run.copy_from_slice(stored.split_off(..run.len())?),
            _ => run.fill(*stored.split_off_first()?),
        }
    }
    Some(())
}
