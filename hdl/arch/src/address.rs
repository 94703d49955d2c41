//! Typed indices, so that a row cannot be passed as a column.

use std::fmt;

use serde::{Deserialize, Serialize};

macro_rules! index_type {
    ($(#[$doc:meta])* $name:ident($raw:ty)) => {
        $(#[$doc])*
        #[derive(
            Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
        )]
        #[serde(transparent)]
        pub struct $name(pub $raw);

        impl $name {
            /// Returns the value as a slice index.
            #[inline]
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    };
}

index_type! {
    /// A pseudo-channel.
    Channel(u16)
}
index_type! {
    /// A linear bank index: `banks_per_group * group + bank`.
    Bank(u8)
}
index_type! {
    /// A row index within a bank.
    Row(u16)
}
index_type! {
    /// A burst index within a row.
    Column(u8)
}
index_type! {
    /// A timestamp in DRAM cycles since power-on.
    Cycle(u64)
}

/// The parity of a bank index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Parity {
    /// Banks 0, 2, 4, ...
    Even,
    /// Banks 1, 3, 5, ...
    Odd,
}

impl Parity {
    /// Returns the opposite parity.
    pub fn to_opposite(self) -> Parity {
        match self {
            Parity::Even => Parity::Odd,
            Parity::Odd => Parity::Even,
        }
    }
}

impl Bank {
    /// Returns the parity of the bank index.
    #[inline]
    pub fn parity(self) -> Parity {
        if self.0 & 1 == 0 { Parity::Even } else { Parity::Odd }
    }
}

/// The address of one burst within a channel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Address {
    /// The linear bank index.
    pub bank: Bank,
    /// The row index within `bank`.
    pub row: Row,
    /// The burst index within `row`.
    pub column: Column,
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "bank {} row {} column {}", self.bank, self.row, self.column)
    }
}
