import { followAddress } from "./address.js";
import { buildFindings, showFinding } from "./findings.js";
import { buildFlame, showFlame } from "./flame.js";
import { buildHeader, showTheme } from "./header.js";
import { listenToKeys } from "./keys.js";
import { buildMatrices, showMatrices } from "./matrix.js";
import { listenToMouse } from "./mouse.js";
import { buildPath } from "./path.js";
import { buildRequests, showRequest } from "./requests.js";
import { buildSectionLinks, scrollToSection } from "./sections.js";
import { showOrders } from "./table.js";
import { buildTables } from "./tables.js";
import { buildTimeline, showTimeline } from "./timeline.js";
import { buildUnexplained } from "./unexplained.js";

buildHeader();
buildFindings();
buildUnexplained();
buildTimeline();
listenToMouse();
listenToKeys();
buildRequests();
buildPath();
buildTables();
buildMatrices();
buildFlame();
buildSectionLinks();

followAddress(() => {
  showTheme();
  showFinding();
  showRequest();
  showMatrices();
  showFlame();
  showOrders();
  showTimeline();
}, scrollToSection);
