// Stands for a compiler: other packages import dist/, which git ignores.
import { cpSync } from "node:fs";

cpSync("src", "dist", { recursive: true });
