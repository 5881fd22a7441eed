// The person's language and region.

let current = navigator.language;

export function locale() {
  return current;
}

/** A tag that the browser cannot read changes nothing. @param {string | undefined} tag */
export function adoptLocale(tag) {
  try {
    if (tag) current = new Intl.Locale(tag.replace("_", "-")).toString();
  } catch (error) {
    console.warn(error);
  }
  document.documentElement.lang = current;
  document.dir = ["Arab", "Hebr"].includes(new Intl.Locale(current).maximize().script ?? "") ? "rtl" : "ltr";
}
