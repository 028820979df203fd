//! The values to which a field can be set.

use std::borrow::Cow;
use std::io::Write;

use crate::Writer;
use crate::json::Value;
use crate::reply::Op;

/// What [`Event::set`](crate::Event::set) takes: text, a number, a `bool`, a [`Value`], or an `Option` of those, whose
/// `None` is `null`. Bytes count as text. A number that is not finite fails the event.
pub trait ToField {
    /// Whether [`write`](Self::write) writes the content of a string. Otherwise it writes JSON.
    fn is_text(&self) -> bool {
        false
    }

    /// Writes the value.
    fn write(&self, out: &mut Writer);
}

#[inline]
pub(crate) fn op_for(value: &impl ToField) -> Op {
    if value.is_text() {
        Op::SET_FIELD_TEXT
    } else {
        Op::SET_FIELD
    }
}

macro_rules! texts {
    ($($type:ty),*) => {$(
        impl ToField for $type {
            #[inline]
            fn is_text(&self) -> bool {
                true
            }

            #[inline]
            fn write(&self, out: &mut Writer) {
                out.bytes(self);
            }
        }
    )*};
}
texts!(str, String, [u8], Vec<u8>, Cow<'_, [u8]>);

macro_rules! integers {
    ($($type:ty),*) => {$(
        impl ToField for $type {
            fn write(&self, out: &mut Writer) {
                out.integer((*self).into());
            }
        }
    )*};
}
integers!(i8, i16, i32, i64, u8, u16, u32);

// The debug form of a finite number is valid JSON, and the shortest that reads back exactly.
macro_rules! other_numbers {
    ($($type:ty),*) => {$(
        impl ToField for $type {
            fn write(&self, out: &mut Writer) {
                let _ = write!(out, "{self:?}"); // a writer never fails
            }
        }
    )*};
}
other_numbers!(u64, usize, isize, f32, f64);

impl ToField for bool {
    #[inline]
    fn write(&self, out: &mut Writer) {
        out.bytes(if *self { "true" } else { "false" });
    }
}

impl ToField for Value<'_> {
    fn write(&self, out: &mut Writer) {
        out.bytes(self.raw());
    }
}

impl<T: ToField> ToField for Option<T> {
    fn is_text(&self) -> bool {
        self.as_ref().is_some_and(T::is_text)
    }

    fn write(&self, out: &mut Writer) {
        match self {
            Some(value) => value.write(out),
            None => out.bytes("null"),
        }
    }
}

impl<T: ToField + ?Sized> ToField for &T {
    #[inline]
    fn is_text(&self) -> bool {
        T::is_text(self)
    }

    #[inline]
    fn write(&self, out: &mut Writer) {
        T::write(self, out);
    }
}
