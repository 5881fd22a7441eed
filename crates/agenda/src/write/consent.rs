//! The mail and loss gates. Consent covers what was shown, so asking again never does more than that.

use model::{Error, Needs, Result};

use super::workspace::Proposal;
use crate::approvals::Terms;

impl Proposal {
    pub fn needs(&self, allow_mail: bool) -> Needs {
        let mut losses: Vec<_> = self.losses.iter().map(|(loss, _)| format!("{}{}", loss.what, loss.aside)).collect();
        losses.sort();
        losses.dedup();
        Needs {
            recipients: self.recipients.iter().map(|(person, _)| person.clone()).collect(),
            losses,
            approval: None,
            notify: self.recipients.iter().any(|(_, is_agreed)| !is_agreed),
            allow_mail: !allow_mail && !self.recipients.is_empty(),
            allow_loss: self.losses.iter().any(|(_, is_agreed)| !is_agreed),
        }
    }
}

/// `now` is what the write would do, and `shown` what the consent was given for.
pub(super) fn check(needs: &Needs, now: &Terms, shown: &Terms) -> Result<()> {
    let has_grown = !needs.recipients.is_within(&shown.recipients)
        || now.losses.iter().any(|loss| !shown.losses.contains(loss))
        || now.wiped > shown.wiped;
    let lacks_consent = needs.notify || needs.allow_mail || needs.allow_loss;
    if !lacks_consent && !has_grown {
        return Ok(());
    }
    let removes = (now.wiped > shown.wiped).then(|| match now.wiped {
        usize::MAX => "remove or blank a series without end".to_owned(),
        count => format!("remove or blank {count} events or occurrences, and not {}", shown.wiped),
    });
    let effects = removes.into_iter().chain(effects(needs)).collect::<Vec<_>>().join(". It would also ");
    let cause = if lacks_consent { "this would" } else { "the event has changed in the meantime, and this would now" };
    Err(Error {
        needs: Some(Box::new(needs.clone())),
        ..Error::refused(format!("nothing was changed, because {cause} {effects}"))
    })
}

/// The mail and the losses, to follow "it would".
pub(super) fn effects(needs: &Needs) -> Option<String> {
    let loses = (!needs.losses.is_empty()).then(|| format!("lose {}", needs.losses.join("; and ")));
    let mails = needs.recipients.listed(true).map(|people| format!("send mail to {people}"));
    let may_mail =
        needs.recipients.listed(false).map(|people| format!("let the provider send mail to {people}, as it may"));
    loses.into_iter().chain(mails).chain(may_mail).reduce(|all, next| format!("{all}. It would also {next}"))
}
