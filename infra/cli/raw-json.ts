/** Gives Node 20 the parts of `JSON` with which numbers keep their digits. */
import 'core-js/modules/esnext.json.is-raw-json.js';
import 'core-js/modules/esnext.json.parse.js';
import 'core-js/modules/esnext.json.raw-json.js';
import 'core-js/modules/es.json.stringify.js';
