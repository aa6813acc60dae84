//! Points and commas in a file with `;` between its fields. Where such files come from, a point may mark thousands.

use std::borrow::Cow;

use anyhow::{Result, bail, ensure};

use super::fields::quoted;

/// What the numbers so far have shown.
#[derive(Default)]
pub struct DecimalMarks {
    mark: Option<char>,
    /// Some point cannot mark thousands, as in `0.125` or `1.5`.
    proven_point: bool,
    /// The first number such as `1.500`.
    doubtful: Option<String>,
}

impl DecimalMarks {
    pub fn points_are_decimal(&self) -> bool {
        self.proven_point
    }

    /// `field` with a decimal point, so long as the whole file keeps to one mark.
    pub fn with_point<'a>(&mut self, field: &'a str) -> Result<Cow<'a, str>> {
        for mark in field.chars().filter(|letter| matches!(letter, '.' | ',')) {
            ensure!(
                *self.mark.get_or_insert(mark) == mark,
                "with {}, the file has both '.' and ',' in its numbers, so one of them may mark thousands; \
                 save it without thousands separators",
                quoted(field)
            );
        }
        if let Some((whole, fraction)) = field.trim_start_matches(['-', '+']).split_once('.') {
            let could_group =
                matches!(whole.as_bytes(), [b'1'..=b'9', ..]) && whole.len() <= 3 && fraction.len() == 3;
            if could_group && fraction.bytes().all(|byte| byte.is_ascii_digit()) {
                self.doubtful.get_or_insert_with(|| quoted(field));
            } else {
                self.proven_point = true;
            }
        }
        Ok(if field.contains(',') { field.replace(',', ".").into() } else { field.into() })
    }

    /// Refuses a file in which every point could mark thousands.
    pub fn rule_out_thousands(&self) -> Result<()> {
        match &self.doubtful {
            Some(number) if !self.proven_point => bail!(
                "the point in {number} could mark decimals or thousands, since ';' is between the fields; \
                 save the file without thousands separators, or with commas between the fields"
            ),
            _ => Ok(()),
        }
    }
}
