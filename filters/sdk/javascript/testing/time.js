const months = "jan feb mar apr may jun jul aug sep oct nov dec".split(" ");

const forms = new RegExp(
  String.raw`^(?:(\d{4})-(\d\d)-(\d\d)[t ]|(\d\d)/([a-z]{3})/(\d{4}):)` +
    String.raw`([01]\d|2[0-3]):([0-5]\d):([0-5]\d|60)(?:[.,](\d+))?(?:z| ?([+-])([01]\d|2[0-3]):?([0-5]\d))?$`,
  "i",
);

/** @param {string} fraction */
const thousandths = (fraction = "") => Number(`${fraction}000`.slice(0, 3));

/** @param {string} text */
export function parseTime(text) {
  const [, whole, fraction] = /^(\d{1,19})(?:[.,](\d+))?$/.exec(text) ?? [];
  if (whole?.length <= 11) return Number(whole) * 1000 + thousandths(fraction);
  if (whole) return Number(whole.slice(0, whole.length - 3 * Math.floor((whole.length - 12) / 3)));

  const match = forms.exec(text);
  if (!match) return undefined;
  const logMonth = `${months.indexOf(match[5]?.toLowerCase()) + 1}`.padStart(2, "0");
  const date = match[1] ? match.slice(1, 4).join("-") : `${match[6]}-${logMonth}-${match[4]}`;
  const day = new Date(date);
  if (!day.toJSON()?.startsWith(date)) return undefined;
  const [hour, minute, second] = match.slice(7, 10).map(Number);
  const offset = match[11] ? Number(`${match[11]}1`) * (Number(match[12]) * 60 + Number(match[13])) : 0;
  return day.getTime() + ((hour * 60 + minute - offset) * 60 + second) * 1000 + thousandths(match[10]);
}
