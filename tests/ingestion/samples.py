"""The same small program in each language: `checkout` calls `tax` of another file, and `total` of a `Cart`."""

PROGRAMS = {
    "python": {
        "src/shop/__init__.py": "from .pricing import tax\n",
        "src/shop/pricing.py": "def tax(n):\n    return n\n\nclass Cart:\n    def total(self):\n        return 1\n",
        "src/shop/order.py": (
            "from shop import tax\nfrom .pricing import Cart as Basket\n\n"
            "def checkout(cart: Basket):\n    return tax(cart.total())\n"
        ),
    },
    "javascript": {
        "lib/pricing.js": "exports.tax = function (amount) { return amount }\nclass Cart { total() { return 1 } }\n",
        "lib/order.jsx": (
            "const pricing = require('./pricing')\nimport { Cart } from './pricing.js'\n"
            "const checkout = () => { const cart = new Cart(); return <b>{pricing.tax(cart.total())}</b> }\n"
        ),
    },
    "typescript": {
        "src/pricing/index.ts": "export * from './rates'\n",
        "src/pricing/rates.ts": (
            "export default class Cart { total(): number { return 1 } }\n"
            "export function tax(amount: number) { return amount }\n"
        ),
        "src/order.tsx": (
            "import { tax } from '@/pricing'\nimport Basket from './pricing/rates.js'\n"
            "export function checkout(cart: Basket) { return <b>{tax(cart.total())}</b> }\n"
        ),
    },
    "go": {
        "pricing/rates.go": "package pricing\nfunc tax(n int) int { return n }\ntype Cart struct{}\n",
        "pricing/cart.go": "package pricing\nfunc (c *Cart) total() int { return 1 }\n",
        "cmd/order.go": (
            'package main\nimport (\n"fmt"\n"example.com/shop/pricing"\n)\n'
            "func checkout(cart *pricing.Cart) { fmt.Println(pricing.tax(cart.total())) }"
        ),
    },
    "rust": {
        "src/lib.rs": "mod order;\nmod pricing;\n",
        "src/pricing.rs": (
            "pub fn tax(n: u32) -> u32 { n }\npub struct Cart<T>(T);\n"
            "impl<T> Cart<T> { pub fn total(&self) -> u32 { 1 } }\n"
        ),
        "src/order.rs": (
            "use crate::pricing::{self, Cart};\nfn checkout(cart: &mut Cart<u8>) { pricing::tax(cart.total()) }\n"
        ),
    },
    "java": {
        "src/shop/pricing/Rates.java": "package shop.pricing;\nclass Rates { static int tax(int n) { return n; } }\n",
        "src/shop/Cart.java": "package shop;\nclass Cart { int total() { return 1; } }\n",
        "src/shop/Order.java": (
            "package shop;\nimport static shop.pricing.Rates.tax;\n"
            "class Order { private Cart cart;\n  int checkout() { return tax(this.cart.total()); } }\n"
        ),
    },
    "c": {
        "include/pricing.h": "int tax(int n);\nstatic inline int total(void) { return 1; }\n",
        "src/pricing.c": '#include "pricing.h"\nint tax(int n) { return n; }\n',
        "src/order.c": '#include <stdio.h>\n#include "pricing.h"\nint *checkout(void) { return tax(total()); }\n',
    },
    "cpp": {
        "pricing.h": "namespace shop {\nint tax(int n);\nclass Cart { public: int total() const; };\n}\n",
        "pricing.cc": (
            '#include "pricing.h"\nnamespace shop {\nint tax(int n) { return n; }\n'
            "int Cart::total() const { return 1; }\n}\n"
        ),
        "order.cpp": '#include "pricing.h"\nint checkout(const shop::Cart& cart) { return shop::tax(cart.total()); }\n',
    },
    "csharp": {
        "Pricing/Rates.cs": (
            "namespace Shop.Pricing;\nstatic class Rates { public static int tax(int n) => n; }\n"
            "class Cart { public int total() { return 1; } }\n"
        ),
        "Order.cs": (
            "using Shop.Pricing;\nnamespace Shop {\n"
            "class Order { int checkout() { var cart = new Cart(); return Rates.tax(cart.total()); } } }\n"
        ),
    },
    "ruby": {
        "lib/shop/pricing.rb": (
            "module Shop\n  module Rates\n    def self.tax(n)\n      n\n    end\n  end\n"
            "  class Cart\n    def total\n      1\n    end\n  end\nend\n"
        ),
        "lib/shop/order.rb": (
            "require 'shop/pricing'\nmodule Shop\n  class Order\n    def checkout\n"
            "      @cart = Cart.new\n      Shop::Rates.tax(@cart.total)\n    end\n  end\nend\n"
        ),
    },
    "php": {
        "src/Pricing/Cart.php": (
            "<?php\nnamespace Shop\\Pricing;\nfunction tax($n) { return $n; }\n"
            "class Cart { function total() { return 1; } }\n"
        ),
        "src/Order.php": (
            "<?php\nnamespace Shop;\nuse Shop\\Pricing\\{Cart};\nuse function Shop\\Pricing\\tax;\n"
            "class Order {\n  function __construct(private Cart $cart) {}\n"
            "  function checkout() { return tax($this->cart->total()); } }\n"
        ),
    },
}

SHOP = {
    "b.py": "def tax(amount):\n    return amount // 5\n",
    "a.py": "from b import tax\n\ndef bill(client):\n    client.send(tax(10))\n",
    "web.py": "import a\n\ndef page():\n    return a.bill(None)\n",
    "tests/test_a.py": (
        "from a import bill\n\nclass Fake:\n    def send(self, n):\n        pass\n\n"
        "def test_bill():\n    bill(Fake())\n"
    ),
}
