(class name: (_) @name) @class
(module name: (_) @name) @class
(superclass (_) @base)
(call method: (identifier) @_include arguments: (argument_list [(constant) (scope_resolution)] @base)
  (#any-of? @_include "include" "extend" "prepend"))
(method name: (_) @name) @function
(singleton_method name: (_) @name) @function

(call receiver: (_)? @receiver method: (identifier) @call)
(body_statement (identifier) @call)

(call method: (identifier) @_require arguments: (argument_list . (string) @module) (#eq? @_require "require"))
(call method: (identifier) @_require arguments: (argument_list . (string) @relative)
  (#eq? @_require "require_relative"))

(method_parameters (identifier) @variable)
(assignment left: (identifier) @variable)
(assignment left: (_) @variable
  right: (call receiver: [(constant) (scope_resolution)] @type method: (identifier) @_new) (#eq? @_new "new"))
