//! Declarations that many types share.

/// Declares a plain-data struct that is its own archived form: little-endian fields and no padding.
macro_rules! stored {
    ($($(#[$meta:meta])* pub struct $name:ident $body:tt $(;)?)*) => {
        $(stored!(@one $(#[$meta])* $name $body);)*
    };
    (@one $(#[$meta:meta])* $name:ident { $($fields:tt)* }) => {
        stored!(@derive $(#[$meta])* pub struct $name { $($fields)* });
    };
    (@one $(#[$meta:meta])* $name:ident ( $($fields:tt)* )) => {
        stored!(@derive $(#[$meta])* pub struct $name ( $($fields)* ););
    };
    (@derive $item:item) => {
        #[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, bytemuck::Pod, bytemuck::Zeroable)]
        #[derive(rkyv::Archive, rkyv::Serialize, rkyv::Portable, rkyv::bytecheck::CheckBytes)]
        #[rkyv(as = Self)]
        #[bytecheck(crate = rkyv::bytecheck)]
        #[repr(C)]
        $item
    };
}

/// Declares an enum whose variants each have a stored number and a spelling. Numbers are only ever appended to.
#[doc(hidden)]
#[macro_export]
macro_rules! keywords {
    ($($(#[$meta:meta])* pub enum $name:ident {
        $($(#[$variant_meta:meta])* $variant:ident = $code:literal $text:literal,)*
    })*) => {$(
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(u8)]
        pub enum $name {
            $($(#[$variant_meta])* $variant = $code,)*
        }

        impl $name {
            /// Every variant, in the order declared.
            pub const ALL: &'static [Self] = &[$(Self::$variant,)*];

            /// The spelling in text.
            #[inline]
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)*
                }
            }

            /// The variant with this spelling.
            #[inline]
            pub fn from_name(name: &[u8]) -> Option<Self> {
                $(if name == $text.as_bytes() {
                    return Some(Self::$variant);
                })*
                None
            }

            /// The variant with this stored number.
            #[inline]
            pub const fn from_code(code: u32) -> Option<Self> {
                match code {
                    $($code => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.write_str(self.name())
            }
        }
    )*};
}
