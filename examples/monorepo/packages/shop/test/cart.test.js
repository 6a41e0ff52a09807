import assert from "node:assert/strict";
import test from "node:test";
import { total } from "../src/cart.js";

test("the total adds up the items", () => {
  assert.equal(total([{ cents: 250 }, { cents: 100 }]), 350);
});
