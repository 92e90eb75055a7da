// SPDX-License-Identifier: GPL-2.0-only
// A mix of calls, objects, strings and sorting, in ES5. usage: mujs pgo-work.js ROUNDS SEED
var words = typeof scriptArgs === "undefined" ? process.argv.slice(2) : scriptArgs;
var rounds = Number(words[0]), state = Number(words[1]);

function random(limit) {
  state = (state * 16807) % 2147483647;
  return state % limit;
}

function tree(depth) {
  return depth ? { left: tree(depth - 1), right: tree(depth - 1) } : { value: 1 + random(100) };
}

function sum(node) {
  return node.value || sum(node.left) + sum(node.right);
}

function countWords() {
  var text = [], counts = {};
  for (var i = 0; i < 500; i++)
    text.push(String.fromCharCode(97 + random(26), 97 + random(26)) + random(9));
  text.join(" ").split(/[0-9] ?/).forEach(function (word) {
    counts[word] = (counts[word] || 0) + 1;
  });
  return Object.keys(counts).length;
}

function median() {
  var numbers = [];
  for (var i = 0; i < 500; i++)
    numbers.push(random(30000) / 7);
  return Math.floor(numbers.sort(function (a, b) { return b - a; })[250]);
}

var total = 0;
for (var round = 0; round < rounds; round++)
  total += sum(tree(9)) + countWords() + median();
(typeof print === "undefined" ? console.log : print)(total);
