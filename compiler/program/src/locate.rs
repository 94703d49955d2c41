//! Maps tensor elements to device addresses.

use fimdram_arch::{Address, Channel};

use super::{Action, DataSource, Executable, HostOp};
use fimdram_ir::graph::TensorId;

/// The device location of one tensor element, as a program step writes or reads it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ElementLocation {
    /// The index of the program step.
    pub step: usize,
    /// The tensor that contains the element.
    pub tensor: TensorId,
    /// The element's row-major linear index.
    pub element: usize,
    /// For a gathered result, the index of the partial sum.
    pub partial: Option<usize>,
    /// The channel that is accessed.
    pub channel: Channel,
    /// The address of the burst.
    pub address: Address,
    /// The lane within the burst.
    pub lane: usize,
}

impl Executable {
    /// Calls `visit` for each element that any step writes to or reads from the device.
    pub fn for_each_element_location(&self, mut visit: impl FnMut(ElementLocation)) {
        let bases = self.get_default_bases();
        for (step_index, step) in self.steps.iter().enumerate() {
            let Some(stream) = step.action.get_stream() else { continue };
            for channel in (0..stream.count_channels() as u16).map(Channel) {
                let Ok(()) = stream.try_for_each_command::<!>(channel, |op, counters| {
                    let (address_expr, views) = match op {
                        HostOp::Read(address_expr, view) => {
                            (address_expr, vec![(None, DataSource::Tensor(step.node), view)])
                        }
                        HostOp::Write(address_expr, data) => {
                            let mut views = Vec::new();
                            data.for_each_view(|lane, source, view| {
                                views.push((lane, source, view))
                            });
                            (address_expr, views)
                        }
                        _ => return Ok(()),
                    };
                    let address = address_expr.resolve_address(counters, &self.target, &bases);
                    for (only_lane, source, view) in views {
                        let DataSource::Tensor(tensor) = source else { continue };
                        let element_count = self.graph[tensor].count_elements();
                        view.for_each_element(counters, |lane, index| {
                            if only_lane.is_none_or(|only| only == lane) {
                                let partial = matches!(step.action, Action::Gather(_))
                                    .then_some(index / element_count);
                                visit(ElementLocation {
                                    step: step_index,
                                    tensor,
                                    element: index % element_count,
                                    partial,
                                    channel,
                                    address,
                                    lane,
                                });
                            }
                        });
                    }
                    Ok(())
                });
            }
        }
    }
}
