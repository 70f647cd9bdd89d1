/**
 * The built-ins that the source uses and Node 20 lacks. An installed command runs on its installer's Node, and not on
 * Lambda's. `lib` in tsconfig.json allows no others, so add to both together.
 */
import 'core-js/modules/es.promise.with-resolvers.js';
import 'core-js/modules/es.map.group-by.js';
// With these, numbers keep their digits.
import 'core-js/modules/esnext.json.is-raw-json.js';
import 'core-js/modules/esnext.json.parse.js';
import 'core-js/modules/esnext.json.raw-json.js';
import 'core-js/modules/es.json.stringify.js';
