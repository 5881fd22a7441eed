// A busy October: over 200 events, five interviews at once and an overnight flight. Today is Tuesday the 20th, at 11:20.

const TITLES = {
  en: ["Design review", "One-to-one", "Budget planning", "Customer call", "Lunch", "Roadmap workshop", "Retrospective"],
  ja: ["デザインレビュー", "個別面談", "来期の予算会議", "顧客との打ち合わせ", "昼食", "製品計画の検討会", "振り返り"],
};
const DAY = [
  ["08:30", 30],
  ["10:00", 30],
  ["10:30", 30],
  ["11:00", 60],
  ["12:00", 45],
  ["13:00", 60],
  ["16:00", 30],
  ["16:30", 30],
];

export function crowdedMonth(language = "en") {
  const days = Array.from({ length: 31 }, (_, index) => `2026-10-${String(index + 1).padStart(2, "0")}`);
  const weekdays = days.filter((day) => new Date(day).getUTCDay() % 6 !== 0);
  const meetings = weekdays.flatMap((day, index) =>
    DAY.map(([time, minutes], place) => ({
      title: TITLES[language][(index + place) % 7],
      start: `${day}T${time}`,
      duration_minutes: minutes,
      calendar: (index + place) % 7 === 4 ? "Home" : "Work",
      location: place % 3 ? undefined : "Room 4",
    })),
  );
  const interviews = [1, 2, 3, 4, 5].map((number) => ({
    title: `${language === "ja" ? "採用面接" : "Interview"} ${number}`,
    start: "2026-10-21T14:00",
    duration_minutes: 90,
  }));
  return [
    ...meetings,
    ...interviews,
    {
      title: language === "ja" ? "東京行きの便" : "Flight to Tokyo",
      start: "2026-10-22T21:30",
      end: "2026-10-23T07:10",
    },
    { title: "Gym", start: "2026-10-01T17:00", recurrence: "FREQ=WEEKLY;BYDAY=MO,TH", reminders: [5], color: "teal" },
  ];
}

/** As another app would store it. */
export function eventFile(title, start, end, ...lines) {
  const event = [
    `UID:${title}`,
    "DTSTAMP:20261001T000000Z",
    `DTSTART:${start}`,
    `DTEND:${end}`,
    `SUMMARY:${title}`,
    ...lines,
  ];
  return [
    "BEGIN:VCALENDAR",
    "VERSION:2.0",
    "PRODID:x",
    "BEGIN:VEVENT",
    ...event,
    "END:VEVENT",
    "END:VCALENDAR",
    "",
  ].join("\r\n");
}
