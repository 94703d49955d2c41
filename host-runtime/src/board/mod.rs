//! Lists, flashes and tests FPGA boards. Requires the feature `usb`.

mod flash;
mod images;
mod list;
mod self_test;

pub use flash::{FlashError, FlashOptions, FlashPlan};
pub use images::{
    ImageLookupError, describe_design, find_built_in_image, find_image, load_board_description,
};
pub use list::{BoardStatus, list_boards};
pub use self_test::{SelfTestError, SelfTestReport, SelfTestStage, run_self_test};
