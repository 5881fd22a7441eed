//! The type library: which members each class has, their dispatch ids, and which of them the guard protects.

/// The id of `Class` in Outlook's own library, for every class.
const CLASS_ID: i32 = 0xF00A;

macro_rules! classes {
    ($($class:ident = $number:literal: $($member:ident)+;)+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Class {
            $($class = $number),+
        }

        impl Class {
            fn members(self) -> &'static [&'static str] {
                match self {
                    $(Self::$class => &[$(stringify!($member)),+]),+
                }
            }
        }
    };
}

// The numbers are `OlObjectClass`.
classes! {
    Application = 0: GetNamespace Session TimeZones Explorers ActiveExplorer Version;
    Namespace = 1: Stores Folders DefaultStore Accounts GetDefaultFolder GetFolderFromID GetItemFromID GetStoreFromID
        CompareEntryIDs CreateRecipient CurrentUser Offline ExchangeConnectionMode SendAndReceive;
    Folder = 2: EntryID StoreID Store Parent Name DefaultItemType Folders Items GetTable GetExplorer Delete;
    Recipient = 4: Name Address Type MeetingResponseStatus AddressEntry PropertyAccessor Resolve Resolved FreeBusy;
    Attachment = 5: FileName DisplayName;
    AddressEntry = 8: Name Address Type AddressEntryUserType GetExchangeUser PropertyAccessor;
    Folders = 15: Count Item Add;
    Items = 16: Count Add Sort Restrict IncludeRecurrences GetFirst GetNext;
    Recipients = 17: Count Item Add Remove ResolveAll;
    Attachments = 18: Count Item;
    Appointment = 26: EntryID GlobalAppointmentID MessageClass CreationTime LastModificationTime Subject Location Body
        Categories BusyStatus Sensitivity MeetingStatus ResponseStatus ReminderSet ReminderMinutesBeforeStart
        AllDayEvent Start End StartUTC EndUTC StartInStartTimeZone Duration StartTimeZone EndTimeZone IsRecurring
        RecurrenceState GetRecurrencePattern ClearRecurrencePattern Attachments Recipients Organizer GetOrganizer
        RequiredAttendees OptionalAttendees Resources PropertyAccessor Parent Save Send Respond Delete Close
        EndInEndTimeZone RTFBody;
    RecurrencePattern = 28: RecurrenceType Interval DayOfWeekMask Instance DayOfMonth MonthOfYear PatternStartDate
        PatternEndDate NoEndDate Occurrences StartTime Duration GetOccurrence Exceptions Regenerate;
    Exceptions = 29: Count Item;
    Exception = 30: Deleted OriginalDate AppointmentItem;
    Explorer = 34: Display Close;
    Mail = 43: EntryID MessageClass Subject;
    Task = 48: EntryID MessageClass CreationTime LastModificationTime Subject Body Categories StartDate DueDate Complete
        Status PercentComplete DateCompleted MarkComplete Importance Sensitivity ReminderSet ReminderTime Attachments
        IsRecurring GetRecurrencePattern ClearRecurrencePattern DelegationState Ownership Owner Delegator
        PropertyAccessor Parent Save Delete Close RTFBody;
    MeetingResponse = 56: Send Body;
    Explorers = 60: Count;
    Account = 105: DisplayName SmtpAddress DeliveryStore;
    Accounts = 106: Count Item;
    Store = 107: DisplayName StoreID ExchangeStoreType GetDefaultFolder GetRootFolder;
    Stores = 108: Count Item;
    ExchangeUser = 110: Name PrimarySmtpAddress;
    PropertyAccessor = 112: GetProperty GetProperties BinaryToString;
    Table = 120: Columns EndOfTable GetArray GetRowCount GetNextRow MoveToStart Restrict Sort;
    Row = 121: Item GetValues BinaryToString;
    Columns = 150: Count Add RemoveAll;
    Column = 154: Name;
    TimeZone = 174: ID Name Bias StandardBias DaylightBias StandardDate DaylightDate;
    TimeZones = 175: CurrentTimeZone Item;
}

impl Class {
    /// No two classes share another id than that of `Class`, so one that is used on the wrong class always fails.
    pub fn id_of(self, member: &str) -> Option<i32> {
        if member.eq_ignore_ascii_case("Class") {
            return Some(CLASS_ID);
        }
        let index = self.members().iter().position(|known| known.eq_ignore_ascii_case(member))?;
        Some(self.first_id() + index as i32)
    }

    pub fn member(self, id: i32) -> Option<&'static str> {
        if id == CLASS_ID {
            return Some("Class");
        }
        self.members().get(usize::try_from(id.checked_sub(self.first_id())?).ok()?).copied()
    }

    fn first_id(self) -> i32 {
        (self as i32 + 1) << 8
    }

    /// For reading and calling; setting a property is free [how-to, Protected Properties and Methods].
    pub fn guards(self, member: &str) -> bool {
        match self {
            Self::Recipient | Self::Recipients => true,
            Self::Appointment => matches!(
                member,
                "Body"
                    | "RTFBody"
                    | "Organizer"
                    | "RequiredAttendees"
                    | "OptionalAttendees"
                    | "Resources"
                    | "PropertyAccessor"
                    | "Respond"
                    | "Send"
            ),
            Self::Task => matches!(member, "Body" | "RTFBody" | "Owner" | "Delegator" | "PropertyAccessor"),
            Self::MeetingResponse => member == "Body",
            Self::AddressEntry => matches!(member, "Address" | "GetExchangeUser" | "PropertyAccessor"),
            _ => matches!(member, "CurrentUser" | "SmtpAddress" | "PrimarySmtpAddress"),
        }
    }

    /// Counting a collection opens none of its members.
    pub fn walks_folders(self, member: &str) -> bool {
        (matches!(self, Self::Stores | Self::Folders) && member != "Count")
            || matches!(member, "GetRootFolder" | "DefaultItemType")
    }
}
