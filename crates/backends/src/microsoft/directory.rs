//! Other people in the organization: when they are busy, and who they are.

use model::{BusyTimes, Error, Person, Result, Window};
use serde_json::json;

use super::client::Graph;
use super::event::instant;
use super::sign_in::MISSING_SCOPE;
use super::wire::{Contact, People, Schedule, ScheduleItem, Schedules};
use crate::net::Request;
use crate::net::api::with_json;
use crate::oauth::Permission;

/// Graph may send subjects and places too, which go no further than this.
fn busy_times(schedule: Option<&Schedule>) -> BusyTimes {
    if let Some(code) = schedule.and_then(|it| Some(&it.error.as_ref()?.response_code)) {
        return Err(format!("Microsoft does not know them, or does not show their times ({code:.60})"));
    }
    let blocks = |item: &&ScheduleItem| !matches!(&*item.status, "free" | "workingElsewhere");
    let span = |item: &ScheduleItem| Some(instant(&item.start)?..instant(&item.end)?);
    let spans = schedule.and_then(|it| it.schedule_items.as_ref()?.iter().filter(blocks).map(span).collect());
    spans.ok_or_else(|| "Microsoft gave no answer for them".to_owned())
}

impl Graph {
    pub(super) fn schedules(&self, addresses: &[String], window: &Window) -> Result<Vec<BusyTimes>> {
        let [from, to] = [window.start(), window.end()]
            .map(|at| json!({"dateTime": at.strftime("%Y-%m-%dT%H:%M:%S").to_string(), "timeZone": "UTC"}));
        let question = json!({"schedules": addresses, "startTime": from, "endTime": to});
        let request = with_json(self.api.request("POST", &["me", "calendar", "getSchedule"]), question);
        let only_at_work = |error: Error| error.about("only work and school accounts tell when others are busy");
        let answer: Schedules =
            self.api.get(&Request { repeatable: true, ..request }).map_err(only_at_work)?.unwrap_or_default();
        let times_of = |address: &String| {
            let own = answer.value.iter().find(|it| it.schedule_id.eq_ignore_ascii_case(address));
            busy_times(own)
        };
        Ok(addresses.iter().map(times_of).collect())
    }

    pub(super) fn relevant_people(&self, words: &str) -> Result<Vec<Person>> {
        // Quotes would end the phrase, and a colon would name a property.
        let phrase = format!("\"{}\"", words.replace(['"', '\\', ':'], " "));
        let request = (self.api.request("GET", &["me", "people"]).query("$search", &phrase))
            .query("$select", "displayName,scoredEmailAddresses")
            .query("$top", "25")
            .header("X-PeopleQuery-QuerySources", "Mailbox,Directory");
        let answer: People = self
            .api
            .get(&request)
            .map_err(|error| Permission::People.explain(error, MISSING_SCOPE))?
            .unwrap_or_default();
        let person = |found: &Contact| {
            let address = Some(found.scored_email_addresses.first()?.address.clone()).filter(|it| !it.is_empty())?;
            Some(Person { name: found.display_name.to_owned(), address })
        };
        Ok(answer.value.iter().filter_map(person).collect())
    }
}
