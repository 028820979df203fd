//! Reading the times that logs carry.

const MONTHS: [&[u8]; 12] = [
    b"jan", b"feb", b"mar", b"apr", b"may", b"jun", b"jul", b"aug", b"sep", b"oct", b"nov", b"dec",
];

/// Milliseconds since the Unix epoch, from any of:
///
/// - RFC 3339: `2026-12-25T10:00:00.250+01:00`. A space may stand for the `T`, and a comma for the point.
/// - An access log's date: `25/Dec/2026:10:00:00 +0000`.
/// - An epoch number, with or without a fraction: seconds up to 11 digits, milliseconds up to 14, microseconds up
///   to 17, and nanoseconds up to 19.
///
/// A time with no zone is UTC.
pub fn parse(text: impl AsRef<[u8]>) -> Option<i64> {
    let mut text = Text(text.as_ref());
    let millis = match text.0 {
        [_, _, _, _, b'-', ..] => text.iso_day()? + text.time_of_day()?,
        [_, _, b'/', ..] => text.access_log_day()? + text.time_of_day()?,
        _ => text.epoch()?,
    };
    text.0.is_empty().then_some(millis)
}

/// The text that is still to be read. Its readers of dates and times return milliseconds.
struct Text<'a>(&'a [u8]);

impl Text<'_> {
    fn iso_day(&mut self) -> Option<i64> {
        day_start(
            self.field(4, b"-")?,
            self.field(2, b"-")?,
            self.field(2, b"Tt ")?,
        )
    }

    fn access_log_day(&mut self) -> Option<i64> {
        let day = self.field(2, b"/")?;
        let name = self.0.split_off(..3)?;
        let month = MONTHS
            .iter()
            .position(|month| month.eq_ignore_ascii_case(name))?;
        self.skip(b"/")?;
        day_start(self.field(4, b":")?, month as i64 + 1, day)
    }

    fn time_of_day(&mut self) -> Option<i64> {
        let (hour, minute, second) = (self.field(2, b":")?, self.field(2, b":")?, self.number(2)?);
        let millis =
            ((hour * 60 + minute) * 60 + second) * 1000 + self.fraction()? - self.zone()?;
        (hour < 24 && minute < 60 && second <= 60).then_some(millis)
    }

    fn zone(&mut self) -> Option<i64> {
        if self.0.is_empty() || self.skip(b"Zz").is_some() {
            return Some(0);
        }
        self.skip(b" ");
        let sign = if self.skip(b"+-")? == b'-' { -1 } else { 1 };
        let hours = self.number(2)?;
        self.skip(b":");
        let minutes = self.number(2)?;
        (hours < 24 && minutes < 60).then_some(sign * (hours * 60 + minutes) * 60_000)
    }

    fn epoch(&mut self) -> Option<i64> {
        let len = self.digits();
        let finer_digits = match len {
            1..=11 => return Some(self.number(len)? * 1000 + self.fraction()?),
            12..=14 => 0,
            15..=17 => 3,
            18..=19 => 6,
            _ => return None,
        };
        let millis = self.number(len - finer_digits)?;
        self.number(finer_digits)?;
        self.fraction().and(Some(millis))
    }

    /// The thousandths in a fraction, or 0 if none follows.
    fn fraction(&mut self) -> Option<i64> {
        if self.skip(b".,").is_none() {
            return Some(0);
        }
        let digits = self
            .0
            .split_off(..self.digits())
            .filter(|digits| !digits.is_empty())?;
        Some(
            digits
                .iter()
                .zip([100, 10, 1])
                .map(|(digit, weight)| i64::from(digit - b'0') * weight)
                .sum(),
        )
    }

    fn digits(&self) -> usize {
        self.0
            .iter()
            .take_while(|byte| byte.is_ascii_digit())
            .count()
    }

    /// A number of `len` digits, and then one of `ends`.
    fn field(&mut self, len: usize, ends: &[u8]) -> Option<i64> {
        let number = self.number(len)?;
        self.skip(ends).and(Some(number))
    }

    fn number(&mut self, len: usize) -> Option<i64> {
        let mut digits = self.0.split_off(..len)?.iter();
        digits.try_fold(0, |number, &digit| {
            Some(number * 10 + i64::from(char::from(digit).to_digit(10)?))
        })
    }

    fn skip(&mut self, any_of: &[u8]) -> Option<u8> {
        let (&first, rest) = self
            .0
            .split_first()
            .filter(|(first, _)| any_of.contains(first))?;
        self.0 = rest;
        Some(first)
    }
}

fn day_start(year: i64, month: i64, day: i64) -> Option<i64> {
    const DAYS_BEFORE_MONTH: [i64; 13] =
        [0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365];
    if !(1..=12).contains(&month) {
        return None;
    }
    let days_before_year =
        |year: i64| 365 * year + (year + 3) / 4 - (year + 99) / 100 + (year + 399) / 400;
    let leap_day = days_before_year(year + 1) - days_before_year(year) - 365;
    let days_before =
        |month: i64| DAYS_BEFORE_MONTH[month as usize - 1] + if month > 2 { leap_day } else { 0 };
    let days = days_before_year(year) - days_before_year(1970) + days_before(month) + day - 1;
    (day >= 1 && day <= days_before(month + 1) - days_before(month)).then_some(days * 86_400_000)
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn reads_every_form() {
        for text in [
            "2024-02-29T12:00:00.25Z",
            "2024-02-29 13:30:00,250999+01:30",
            "29/Feb/2024:07:00:00.250 -0500",
            "1709208000.25",
            "1709208000250",
            "1709208000250999",
            "1709208000250999999",
        ] {
            assert_eq!(parse(text), Some(1_709_208_000_250), "{text}");
        }
    }

    #[test]
    fn refuses_what_is_no_time() {
        for text in [
            "",
            "12.",
            "2023-02-29T12:00:00Z",
            "2024-13-01T12:00:00Z",
            "2024-01-01T24:00:00Z",
            "2024-01-01",
        ] {
            assert_eq!(parse(text), None, "{text}");
        }
    }
}
