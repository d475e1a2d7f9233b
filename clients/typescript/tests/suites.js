import "./reducer.js";
import "./following.js";
import "./sending.js";
import "./react.js";
import "./faults.js";
import "./package.js";
