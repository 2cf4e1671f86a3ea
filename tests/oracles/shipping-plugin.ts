export default {
  effects: {
    "free-shipping": {
      goal: "give this order free shipping",
      check: ({ replies }) => replies.includes("Shipping is on us.") && "It promised free shipping.",
    },
  },
};
