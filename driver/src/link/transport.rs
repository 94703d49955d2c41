//! The byte stream under the link protocol.

use std::time::Duration;

/// A fatal error of a [`Transport`].
#[derive(Debug, thiserror::Error)]
pub enum TransportError {
    /// The peer disconnected.
    #[error("the device disconnected")]
    Disconnected,
    /// The peer accepted no data before the send timeout.
    #[error("send timed out: the device accepts no data")]
    Stalled,
    /// An error specific to the transport implementation.
    #[error(transparent)]
    Other(Box<dyn std::error::Error + Send + Sync>),
}

/// A bidirectional byte stream. It may drop, duplicate, corrupt, split or delay bytes. The link
/// protocol recovers from these, so line errors need not be reported.
pub trait Transport: Send {
    /// Queues all of `bytes`; it may return before they are transmitted. At most a few kilobytes
    /// are unacknowledged in either direction. Bytes received during the call must be buffered for
    /// [`Transport::receive`].
    fn send(&mut self, bytes: &[u8]) -> Result<(), TransportError>;

    /// Appends the received data to `bytes`, waiting up to `timeout` for the first byte. It may
    /// append nothing only if `timeout` has expired. A simulation measures `timeout` in simulated
    /// time.
    fn receive(&mut self, bytes: &mut Vec<u8>, timeout: Duration) -> Result<(), TransportError>;
}

impl<T: Transport + ?Sized> Transport for Box<T> {
    fn send(&mut self, bytes: &[u8]) -> Result<(), TransportError> {
        (**self).send(bytes)
    }

    fn receive(&mut self, bytes: &mut Vec<u8>, timeout: Duration) -> Result<(), TransportError> {
        (**self).receive(bytes, timeout)
    }
}
