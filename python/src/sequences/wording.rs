//! Python's spelling, for the library's messages about options.

use wavetile::{Side, Wording};

pub struct InPython;

impl Wording for InPython {
    fn option(&self, name: &str) -> String {
        format!("`{name}`")
    }

    fn value(&self, value: &str) -> String {
        match value.split_once(',') {
            Some((first, second)) => format!("({first}, {second})"),
            None if value.parse::<i64>().is_ok() => value.into(),
            None => format!("{value:?}"),
        }
    }

    fn setting(&self, name: &str, value: &str) -> String {
        format!("{name}={}", self.value(value))
    }

    fn command(&self, name: &str) -> String {
        format!("wavetile.{name}")
    }

    fn input(&self, side: Side) -> String {
        format!("the {side}")
    }
}
