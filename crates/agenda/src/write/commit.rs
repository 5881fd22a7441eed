//! The one way in for every write: propose, pass the gates, lock, apply, and tell what was found.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use model::{Context, Error, ErrorKind, Needs, RequestContext, Result, limits};

use super::apply::{Applier, Refused};
use super::receipt::{Receipt, Undoable};
use super::transaction::{EventChange, Mode, Operation, Transaction};
use super::witness::Witness;
use super::workspace::Workspace;
use super::{approval, consent, operations, outcomes};
use crate::access::catalog::Catalog;
use crate::approvals::Terms;
use crate::effects::{Account, Extent, Focus, ItemKind, Tracer};
use crate::journal::{Action, Actor, Lock, Record};
use crate::preferences::PreferencesFile;
use crate::shared::Shared;

/// Attempts on a server are limited, because servers throttle clients that send many requests.
const MAX_ATTEMPTS_ON_A_SERVER: usize = 4;

pub(crate) fn run(
    shared: &Shared,
    transaction: &Transaction,
    mode: Mode,
    progress: &dyn Fn(usize, usize),
    witness: Option<&dyn Witness>,
) -> Result<Receipt> {
    shared.settings.check_writable()?;
    let need = operations::need(shared, transaction)?;
    let catalog = match (transaction.actor, transaction.operations().next()) {
        (Actor::Mirror, Some(Operation::Mirror { to, .. })) => shared.catalog_for_a_mirror(&need, to)?,
        _ => shared.catalog(&need)?,
    };
    if mode == Mode::Write
        && transaction.operations().any(|it| matches!(it, Operation::Plan(_) | Operation::Mirror { .. }))
    {
        shared.links.make_key()?;
    }
    let commit = Commit { shared, catalog: &catalog, transaction, request: transaction.digest(), progress, witness };
    if mode == Mode::Write
        && transaction.needs_preview
        && shared.approvals.terms(&commit.request, shared.now()).is_none()
    {
        return Err(Error::refused(
            "nothing was changed, because no preview has shown these very matches and changes. Preview it, and check what it shows",
        ));
    }
    if mode == Mode::Preview { commit.preview() } else { commit.write() }
}

struct Commit<'a, 'c> {
    shared: &'a Shared,
    catalog: &'c Catalog<'c>,
    transaction: &'a Transaction,
    /// The transaction's digest.
    request: String,
    progress: &'a dyn Fn(usize, usize),
    witness: Option<&'c dyn Witness>,
}

/// A transaction, worked out.
struct Attempt<'c> {
    workspace: Workspace<'c>,
    /// `None` if nothing has to be written.
    record: Option<Record>,
    account: Account<'c>,
    needs: Needs,
    /// What is lost, without the asides.
    losses: Vec<String>,
}

impl<'c> Attempt<'c> {
    fn terms(&self, transaction: &Transaction) -> Terms {
        let recipients = self.needs.recipients.all().into_iter().map(str::to_owned).collect();
        Terms {
            at: self.workspace.context.now,
            recipients,
            losses: self.losses.clone(),
            wiped: self.account.wiped(),
            is_for_a_rule: transaction.needs_preview,
        }
    }
}

/// The effects of the record's steps as they stand.
fn trace<'c>(workspace: &Workspace<'c>, record: &Record) -> Result<Account<'c>> {
    let mut foci: Vec<Focus> = workspace.named.iter().map(|named| named.focus.clone()).collect();
    for address in foci.iter_mut().filter_map(|focus| focus.after.as_mut()) {
        record.header.renamed.iter().for_each(|rename| rename.follow(&address.calendar, &mut address.series));
    }
    let find_task = |list, key: &_| workspace.parent_task(list, key);
    let tracer = Tracer { catalog: workspace.catalog, context: &workspace.context, find_task: &find_task };
    tracer.trace(record.traceable(), &foci, Extent::Enough)
}

impl<'c> Commit<'_, 'c> {
    fn propose(&self) -> Result<Attempt<'c>> {
        let context = Context { now: self.shared.now(), zone: self.shared.settings.zone.clone() };
        let mut workspace = Workspace::new(self.catalog, context, self.transaction.actor, self.witness);
        operations::plan(self.shared, self.transaction, &mut workspace)?;
        let mut proposal = workspace.propose(self.transaction.action())?;
        let account = proposal.record.as_ref().map(|record| trace(&workspace, record)).transpose()?.unwrap_or_default();
        proposal.record.iter_mut().for_each(|record| record.describe(&account));
        if let Some(witness) = self.witness {
            outcomes::named_as_found(&workspace, &account).iter().try_for_each(|item| witness.check(item))?;
        }
        Ok(Attempt {
            workspace,
            needs: proposal.needs(self.shared.settings.allow_mail),
            losses: proposal.losses.into_iter().map(|(loss, _)| loss.what).collect(),
            record: proposal.record,
            account,
        })
    }

    fn preview(&self) -> Result<Receipt> {
        let attempt = RequestContext::current().renewed().run(|| self.propose())?;
        let mut needs_approval = false;
        if attempt.record.is_some() || self.transaction.needs_preview {
            self.shared.approvals.remember(&self.request, &attempt.terms(self.transaction))?;
        }
        if let Some(record) = &attempt.record {
            needs_approval = approval::is_needed(self.shared, record, &attempt.account, &attempt.needs)?;
        }
        Ok(Receipt { needs_approval, ..self.receipt(attempt, Mode::Preview, None, &[])? })
    }

    /// It proposes without a lock at first, and again under the lock whenever another writer got in between.
    fn write(&self) -> Result<Receipt> {
        let Shared { journal, approvals, sources, .. } = self.shared;
        let (mut shown, mut lock, mut approved) = (None, None::<Lock>, None);
        let (mut pause, mut attempts, mut first_attempt) = (Duration::from_millis(1), 0, None);
        loop {
            let identities = self.catalog.answered.iter().map(|source| &source.identity);
            let generations: Vec<_> = identities.map(|source| (source, journal.generation(source))).collect();
            // What a source said before the generations were read, or before the last attempt, may be out of date.
            let context = RequestContext::current().renewed();
            let mut attempt = context.run(|| self.propose())?;
            let (terms, Some(mut record)) = (attempt.terms(self.transaction), attempt.record.take()) else {
                drop(lock);
                return self.receipt(attempt, Mode::Write, None, &[]);
            };
            let shown_terms =
                shown.get_or_insert_with(|| approvals.terms(&self.request, terms.at).unwrap_or(terms.clone()));
            if let Err(refusal) = consent::check(&attempt.needs, &terms, shown_terms) {
                return approvals.remember(&self.request, &terms).and(Err(refusal));
            }

            let mut written: Vec<_> = record.header.sources();
            written.extend(record.header.calendar_steps.iter().map(|step| &*step.source));
            written.sort_unstable();
            written.dedup();
            let is_direct =
                written.iter().all(|it| sources.backend(it).is_ok_and(|it| it.capabilities().writes_directly));
            written.extend(approval::counts_wiping(self.shared, &attempt.account).then_some(approval::WIPING));
            written.extend(record.header.preferences.as_ref().map(|_| PreferencesFile::LOCK));
            let held = match lock.take().filter(|held| held.covers(&written)) {
                Some(held) => held,
                None => {
                    let held = journal.lock(&written)?;
                    let mut locked = generations.iter().filter(|(source, _)| held.covers(&[source]));
                    if locked.any(|(source, then)| journal.generation(source) != then.once_locked()) {
                        lock = Some(held);
                        continue;
                    }
                    held
                }
            };
            // The last point at which a cancellation counts.
            context.check()?;
            if approval::is_needed(self.shared, &record, &attempt.account, &attempt.needs)? {
                let ask = |conflicts| {
                    approval::question(
                        self.catalog,
                        &self.request,
                        &record,
                        &attempt.account,
                        conflicts,
                        &attempt.needs,
                    )
                };
                let question = ask(vec![Vec::new(); attempt.account.effects.len()]);
                if approved.as_ref() != Some(&question.id) && !approvals.spend(&question)? {
                    drop(held);
                    let conflicts = outcomes::conflicts_ahead(&attempt.workspace, &attempt.account, &record);
                    return Err(approval::ask(self.shared, &ask(conflicts), &attempt.needs));
                }
                approved = Some(question.id);
            } else {
                record.header.wiped = terms.wiped;
            }

            attempts += 1;
            let may_retry = first_attempt.get_or_insert_with(Instant::now).elapsed() < limits::SOURCE.get() / 2
                && (is_direct || attempts < MAX_ATTEMPTS_ON_A_SERVER);
            let touched: HashSet<_> =
                record.steps.iter().map(|it| (it.source.clone(), it.step.calendar.clone())).collect();
            match context.shielded().run(|| self.apply(&held, record, &mut attempt)) {
                Err(error) if error.kind == ErrorKind::Changed && may_retry => {
                    std::thread::sleep(pause);
                    (pause, lock) = ((pause * 2).min(Duration::from_millis(20)), Some(held));
                }
                // The other method of writing may mail other people, so consent is checked against the new plan.
                Err(error) if error.kind == ErrorKind::WayClosed && may_retry => (shown, lock) = (None, Some(held)),
                Err(error) => return Err(error),
                Ok((change, refused)) => {
                    drop(held);
                    attempt.workspace.warnings.extend(approvals.forget(&self.request).err().map(|error| error.message));
                    let receipt = self.receipt(attempt, Mode::Write, change, &refused);
                    self.catalog.catch_up_after_a_write(&touched);
                    return receipt;
                }
            }
        }
    }

    /// Leaves `attempt` with the steps as they happened, and with their effects. Returns the change's id, and the steps
    /// of an import that the server refused.
    fn apply(&self, lock: &Lock, record: Record, attempt: &mut Attempt<'c>) -> Result<(Option<String>, Vec<Refused>)> {
        let applier = Applier { shared: self.shared, catalog: self.catalog, lock, progress: self.progress };
        let (links, today) = (&self.shared.links, self.shared.today());
        links.note(&attempt.workspace.homes, today).map_err(|error| error.about("nothing was changed"))?;
        let mut applied = applier.apply(record, &mut attempt.workspace.warnings)?;
        let unlinked = links.follow(&applied.record.header.renamed, today).err();
        attempt.workspace.warnings.extend(unlinked.map(|error| format!("planned blocks may be left behind: {error}")));
        let found = applied.is_amended.then(|| trace(&attempt.workspace, &applied.record)).transpose();
        if let Ok(Some(account)) = &found {
            applied.record.describe(account);
        }
        let change = applier.finish(&applied, &mut attempt.workspace.warnings);
        let unread = |error: Error| {
            let id = change.as_deref().unwrap_or_default();
            Error::unknown_outcome(format!(
                "the change was recorded as {id}, but what was stored cannot be read: {error}"
            ))
        };
        found.map_err(unread)?.into_iter().for_each(|account| attempt.account = account);
        attempt.needs.recipients = applied.mail.mailed();
        attempt.workspace.warnings.splice(..0, applied.mail.warnings());
        attempt.workspace.calendar_steps.clone_from(&applied.record.header.calendar_steps);
        Ok((change, applied.refused))
    }

    fn receipt(
        &self,
        attempt: Attempt<'c>,
        mode: Mode,
        change: Option<String>,
        refused: &[Refused],
    ) -> Result<Receipt> {
        // Other calls may go on.
        RequestContext::current().turn().inspect(|turn| turn.keep_only(Vec::new()));
        let Attempt { mut workspace, record, account, needs, .. } = attempt;
        let outcomes = outcomes::of(&mut workspace, &account, record.as_ref(), mode)?;
        let Workspace {
            mut warnings,
            remarks,
            mut imported,
            undone,
            calendar_steps,
            proposed_start,
            unplaced,
            synced,
            ..
        } = workspace;
        let tense = if mode == Mode::Write { "may have been" } else { "may be" };
        let doubt = |people| format!("{people} {tense} mailed; the provider decides that, and does not say");
        warnings.splice(..0, needs.recipients.listed(false).map(doubt));
        operations::settle_import(&mut imported, refused)?;

        let (action, actor) = (self.transaction.action(), self.transaction.actor);
        let is_own =
            action == Action::Create || (actor == Actor::User && matches!(action, Action::Import | Action::Undo));
        let is_withheld = self.shared.settings.hide_private && account.is_private() && !is_own;
        let has_replies = self
            .transaction
            .operations()
            .any(|it| matches!(it, Operation::ChangeEvent { change: EventChange::Respond(_), .. }));
        let undoable = match action {
            _ if is_withheld => Undoable::NoAsItIsPrivate,
            Action::Respond if account.count() > 0 => Undoable::NoAsItIsAReply,
            Action::Update if has_replies => Undoable::ExceptReplies,
            _ => Undoable::Yes,
        };
        let tasks = account.effects.iter().filter(|it| it.effect.kind == ItemKind::Task).count();
        Ok(Receipt {
            mode,
            // The history shows no change to a calendar that is gone.
            change: change.filter(|_| !is_withheld && calendar_steps.iter().all(|step| step.after.is_some())),
            undoable,
            needs_approval: false,
            outcomes,
            count: account.count(),
            matches: None,
            tasks: tasks + account.undescribed_tasks,
            mailed: needs.recipients,
            proposed_start,
            lost: needs.losses,
            warnings,
            remarks,
            imported,
            undone,
            unplaced,
            synced,
        })
    }
}
