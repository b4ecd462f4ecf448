// Who has reserved which files.

import { h } from "../ui/dom.js";
import { avatar, card, empty, facts, lines } from "../ui/parts.js";
import { expandableList, region } from "../ui/region.js";
import { relativeTime } from "../ui/time.js";

export function reservationsCard(team) {
  const list = expandableList("reservations", 5);
  const body = region([team.live.source("reservation_list")], ({ reservations }) =>
    reservations.length ? list(reservations, line) : empty("lock", "No files are reserved"),
  );
  return card("Reservations", body);
}

const line = ({ path, holder, reason, until }) =>
  h("div.row", avatar(holder), lines(h("code", path), facts(holder, reason)), facts(["ends ", relativeTime(until)]));
