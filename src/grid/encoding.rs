//! Values as bytes, for another rank or for a later run. A checkpoint stores these, so see docs/checkpoints.md before
//! changing any type that passes through here.

use bytes::Bytes;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{Error, Result};

pub(crate) trait Encodable: Serialize + DeserializeOwned + Send {}

impl<T: Serialize + DeserializeOwned + Send> Encodable for T {}

pub(crate) fn encode(value: &impl Serialize) -> Bytes {
    postcard::to_stdvec(value).expect("every length is known").into()
}

pub(crate) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    postcard::from_bytes(bytes).map_err(|error| {
        Error::invalid(format!("cannot read what another rank or run has passed on: {error}"))
    })
}

pub(crate) fn encoded_length(value: &impl Serialize) -> usize {
    postcard::serialize_with_flavor(value, postcard::ser_flavors::Size::default())
        .expect("every length is known")
}
