import { dollars } from "money";
import { total } from "./cart.js";

export function receipt(items) {
  const lines = [...items, { name: "Total", cents: total(items) }];
  return lines.map(({ name, cents }) => `${name} ${dollars(cents)}`);
}
