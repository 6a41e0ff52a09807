import assert from "node:assert/strict";
import test from "node:test";
import { receipt } from "../src/receipt.js";

test("a receipt shows each item and the total in dollars", () => {
  const items = [
    { name: "Tea", cents: 250 },
    { name: "Bun", cents: 100 },
  ];
  assert.deepEqual(receipt(items), ["Tea $2.50", "Bun $1.00", "Total $3.50"]);
});
