//! Why one of the inputs gave no contents at all.

use std::io;

use crate::{inventory::ImageError, progress::Cancelled};

/// Becomes the one problem of an unreadable file, which has the path already.
#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("{}", without_path(.0))]
    Walk(#[from] walkdir::Error),
    #[error(transparent)]
    Changed(#[from] ImageError),
    #[error(transparent)]
    Unread(super::unread::Unread),
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}

fn without_path(error: &walkdir::Error) -> &dyn std::error::Error {
    match error.io_error() {
        Some(cause) => cause,
        None => error,
    }
}
