import "@xyflow/react/dist/style.css";
import "./styles/theme.css";
import "./styles/controls.css";
import "./styles/pages.css";
import "./styles/diagram.css";

import { createRoot } from "react-dom/client";
import { App } from "./App";

createRoot(document.getElementById("root")!).render(<App />);
