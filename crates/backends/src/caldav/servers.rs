//! The one table of what particular servers do differently. Any other is taken to follow the standards, and is checked.

use ical::scheduling::Habits;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::icalendar::Storage;
use crate::net::Response;

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
enum Product {
    #[default]
    Other,
    Cyrus,
    Sogo,
}

/// Only its product is stored, so that a later release's knowledge of it applies.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(from = "Product", into = "Product")]
pub struct Server {
    product: Product,
    pub habits: Habits,
    pub storage: Storage,
    /// An item that is deleted and made again can get an ETag that it has had before.
    pub reuses_etags: bool,
    /// It takes colours only as `#RRGGBBAA`.
    pub wants_opacity: bool,
    /// It finds people only by `email-address-set`, under which it searches their names too.
    pub searches_by_address: bool,
    /// It refuses a question about someone whose times are hidden, so an answer without periods means free.
    pub admits_hidden_times: bool,
    /// A property that is `false` on the calendars whose alarms it leaves out.
    #[serde(skip)]
    pub shows_alarms: Option<&'static str>,
}

impl Server {
    /// A proxy may replace the Server header, so each is also known by something that it alone has.
    pub fn recognize(home: &Url, options: &Response) -> Self {
        let says = |header: &str, word: &str| options.all(header).any(|value| value.contains(word));
        if says("Server", "Cyrus") || says("Link", r#"rel="server-info""#) {
            Self::cyrus()
        } else if says("Server", "SOPE") || home.path().contains("/SOGo/dav/") {
            Self::sogo()
        } else {
            Self::default()
        }
    }

    fn cyrus() -> Self {
        let habits = Habits {
            compares_stored_occurrences: true,
            mails_new_texts: true,
            passes_on_comments: true,
            ..Habits::default()
        };
        Self { product: Product::Cyrus, habits, admits_hidden_times: true, ..Self::default() }
    }

    fn sogo() -> Self {
        Self {
            product: Product::Sogo,
            habits: Habits { heeds_one_part: true, ..Habits::default() },
            storage: Storage { needs_zones: true, folds_inside_characters: true, hides_alarms: false },
            reuses_etags: true,
            wants_opacity: true,
            searches_by_address: true,
            admits_hidden_times: false,
            shows_alarms: Some(r#"<calendar-show-alarms xmlns="urn:inverse:params:xml:ns:inverse-dav"/>"#),
        }
    }
}

impl From<Product> for Server {
    fn from(product: Product) -> Self {
        match product {
            Product::Other => Self::default(),
            Product::Cyrus => Self::cyrus(),
            Product::Sogo => Self::sogo(),
        }
    }
}

impl From<Server> for Product {
    fn from(server: Server) -> Self {
        server.product
    }
}
