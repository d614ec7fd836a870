//! The methods. Each is a module here, and a line in the list below. The module defines:
//!
//! - `INFO`, its [`MethodInfo`];
//! - `PROMPTS`, its section of the default pack, as TOML;
//! - `Section`, the [`PackSection`] that reads that;
//! - `play`, which plays an episode with it.
//!
//! They are separate items so that the page, which reads only `INFO`, does not link the rest.

mod ambiguous;
mod closed_book;
mod decompose;
mod feedback;
mod program;
pub(crate) mod propose;
mod rag;
mod search;
mod verify;

use serde::{Deserialize, Serialize};

use crate::episode::Episode;
use crate::pack::PackSection;
use crate::{Error, MethodInfo, Result};

/// `propose` stands apart from the list, since it is given no question to answer.
macro_rules! methods {
    ($($(#[$about:meta])* $method:ident => $module:ident,)*) => {
        /// A protocol that an episode follows.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[serde(rename_all = "kebab-case")]
        pub enum Method {
            $($(#[$about])* $method,)*
            /// Write a question about a passage. See [`propose`](crate::propose).
            Propose,
        }

        impl Method {
            /// Every method that answers a question, the default first.
            pub const ALL: &[Self] = &[$(Self::$method),*];

            /// What it is called, what it needs and how it is scored.
            pub fn info(self) -> &'static MethodInfo {
                match self {
                    $(Self::$method => &$module::INFO,)*
                    Self::Propose => &propose::INFO,
                }
            }
        }

        /// The sections of the default pack.
        pub(crate) const DEFAULT_PROMPTS: &[&str] = &[$($module::PROMPTS,)* propose::PROMPTS];

        /// A pack's TOML.
        #[derive(Clone, Debug, Deserialize)]
        #[serde(deny_unknown_fields, rename_all = "kebab-case")]
        pub(crate) struct PackFile {
            #[serde(rename = "version")]
            _version: i64,
            pub name: String,
            $($module: Option<$module::Section>,)*
            pub propose: Option<propose::Section>,
        }

        impl PackFile {
            pub fn section(&self, method: Method) -> Option<&dyn PackSection> {
                match method {
                    $(Method::$method => Some(self.$module.as_ref()?),)*
                    Method::Propose => Some(self.propose.as_ref()?),
                }
            }

            pub async fn play(&self, episode: &mut Episode<'_>) -> Result<()> {
                let method = episode.method;
                match method {
                    $(Method::$method => {
                        let section = self.$module.as_ref().ok_or_else(|| self.lacks(method))?;
                        $module::play(episode, section).await
                    })*
                    Method::Propose => Err(Error::UnknownMethod(method.to_string())),
                }
            }
        }
    };
}

methods! {
    /// Split the question into hops, and search for each (AceSearcher).
    #[default]
    Decompose => decompose,
    /// Search once, for the question itself.
    Rag => rag,
    /// Answer from memory.
    ClosedBook => closed_book,
    /// Split a claim into parts, search for each, and answer `Yes` or `No` (AceSearcher).
    Verify => verify,
    /// Split a question over a document, then write and run a program (AceSearcher).
    Program => program,
    /// Think and search, turn by turn (Search-R1, and Dr. Zero's solver).
    Search => search,
    /// Search, then give every answer that the question admits (A2Search).
    Ambiguous => ambiguous,
    /// Search, and ask a critic for feedback on the way (CAFE).
    Feedback => feedback,
}
