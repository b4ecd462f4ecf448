// Who has reserved which files.

import { h } from "../ui/dom.js";
import { avatar, card, empty, facts, lines } from "../ui/parts.js";
import { region, unfolding } from "../ui/region.js";
import { when } from "../ui/time.js";

export function reservationsCard(team) {
  const list = unfolding("reservations", 5);
  const body = region([team.live.source("reservation_list")], ({ reservations }) =>
    reservations.length ? list(reservations, line) : empty("lock", "No files are reserved"),
  );
  return card("Reservations", body);
}

const line = ({ path, holder, reason, until }) =>
  h("div.row", avatar(holder), lines(h("code", path), facts(holder, reason)), facts(["ends ", when(until)]));
