// The view's own words. Those that the browser knows in every language come from it.

const LANGUAGES = ["en", "de", "es", "fr", "ja", "zh"];

const WORDS = {
  allDay: ["All day", "Ganztägig", "Todo el día", "Journée", "終日", "全天"],
  free: ["Free", "Frei", "Libre", "Libre", "空き", "空闲"],
  none: ["No events", "Keine Termine", "Sin eventos", "Aucun événement", "予定なし", "无日程"],
  untitled: ["(no title)", "(ohne Titel)", "(sin título)", "(sans titre)", "(タイトルなし)", "(无标题)"],
  previous: ["Previous", "Zurück", "Anterior", "Précédent", "前へ", "上一页"],
  next: ["Next", "Weiter", "Siguiente", "Suivant", "次へ", "下一页"],
  close: ["Close", "Schließen", "Cerrar", "Fermer", "閉じる", "关闭"],
  clockChange: ["Clock change", "Zeitumstellung", "Cambio de hora", "Changement d’heure", "時刻の切替", "时间调整"],
  partial: [
    "Not all events are shown",
    "Nicht alle Termine sind zu sehen",
    "No se muestran todos los eventos",
    "Tous les événements ne sont pas affichés",
    "一部の予定は表示されていません",
    "部分日程未显示",
  ],
  calendar: ["Calendar", "Kalender", "Calendario", "Agenda", "カレンダー", "日历"],
  location: ["Place", "Ort", "Lugar", "Lieu", "場所", "地点"],
  repeats: ["Repeats", "Wiederholung", "Repetición", "Répétition", "繰り返し", "重复"],
  reminders: ["Reminders", "Erinnerungen", "Avisos", "Rappels", "通知", "提醒"],
  organizer: ["Organizer", "Organisation", "Organiza", "Organisation", "主催者", "组织者"],
  attendees: ["Attendees", "Teilnehmende", "Asistentes", "Participants", "参加者", "参与者"],
  link: ["Link", "Link", "Enlace", "Lien", "リンク", "链接"],
  notes: ["Notes", "Notizen", "Notas", "Notes", "メモ", "备注"],
  accepted: ["accepted", "zugesagt", "aceptado", "accepté", "承諾", "已接受"],
  tentative: ["tentative", "vorläufig", "provisional", "provisoire", "仮", "暂定"],
  declined: ["declined", "abgesagt", "rechazado", "refusé", "辞退", "已拒绝"],
};

/** @param {keyof typeof WORDS} key */
function word(key) {
  return WORDS[key][Math.max(0, LANGUAGES.indexOf(new Intl.Locale(locale).language))];
}

/** @param {string | undefined} reply */
function replyWord(reply) {
  return reply === "accepted" || reply === "tentative" || reply === "declined" ? word(reply) : "";
}

/** @param {string} text */
function capitalized(text) {
  return text.charAt(0).toLocaleUpperCase(locale) + text.slice(1);
}

/** @param {Mode} mode */
function modeWord(mode) {
  const names = new Intl.DisplayNames(locale, { type: "dateTimeField" });
  return capitalized(names.of(mode === "week" ? "weekOfYear" : mode) ?? mode);
}

function todayWord() {
  return capitalized(new Intl.RelativeTimeFormat(locale, { numeric: "auto" }).format(0, "day"));
}

/** @param {number} minutes @param {Intl.NumberFormatOptions} options */
function minutesText(minutes, options = {}) {
  const [unit, size] = minutes && minutes % 1440 === 0 ? ["day", 1440] : minutes % 60 ? ["minute", 1] : ["hour", 60];
  return new Intl.NumberFormat(locale, { style: "unit", unit, ...options }).format(minutes / size);
}
